"""Make room: decide whether moving smaller jobs aside would give a new job a better place, and which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import islice
from math import ceil, inf
from typing import TYPE_CHECKING, NamedTuple

from .clearing import Seats
from .moves import MAX_TARGETS, NEW_JOB, Plan, Search
from .request import Request, Shares, Tenant
from .span import Span
from .targets import SOCKET_AIM, Aim, Prospect, Target, aims
from .tenants import Tenants

if TYPE_CHECKING:
    from .ledger import Ledger


class Rank(NamedTuple):
    """How good a place is. Compared in this order; lower is better."""

    overloaded: bool
    astray: int  # shares of a socket-aware job that are not on cores of its own, on its sockets
    nodes: int
    distance: int  # from the CPUs that it wants to be near
    span: Span


def make_room(
    ledger: Ledger, request: Request, tenant: Callable[[Hashable], Tenant | None], free_mb: Mapping[int, int] | None
) -> tuple[Shares, dict[Hashable, Shares]]:
    shares = ledger.place(request)
    wants_no_locality = request.spread and not request.max_sockets
    if request.shares == 1 or wants_no_locality or ledger.room < request.shares:
        return shares, {}
    start = Plan(ledger, _by_layout_node(ledger, free_mb), waiting={}, moved={})
    # On a hybrid chip, only a job that would span NUMA nodes outranks the others' claim to their kind of core.
    mind_kinds = len(ledger.layout.as_fast_as) == 1 or len(ledger.layout.nodes_of(shares)) == 1
    plan = Newcomer(start, request, shares, Tenants(ledger, tenant, mind_kinds)).better_plan()
    if not plan:
        return shares, {}
    moves = {mover.job: held for mover in plan.moved if (held := plan.ledger.held(mover.job)) != mover.shares}
    return plan.ledger.held(NEW_JOB), moves


class Newcomer:
    """A new job, which gets the `plain` shares unless moves give it better ones."""

    def __init__(self, start: Plan, request: Request, plain: Shares, tenants: Tenants) -> None:
        self._start, self._request, self._tenants = start, request, tenants
        self._ledger = ledger = start.ledger
        self._size = request.shares
        self._units = ledger.usable(request.within)
        self._circles = [*_circles_around(ledger, request.near, self._units), self._units]
        self._to_beat = self._rank(ledger, plain)
        # Packing must not put a job on a busy unit while one node has idle ones for it.
        self._stays_alone = self._to_beat.nodes == 1 and not any(ledger.load[unit] for unit in plain)

    def better_plan(self) -> Plan | None:
        fewest_cores = ceil(self._size / (self._ledger.layout.widest_core * self._ledger.oversubscription))
        if self._to_beat == Rank(False, 0, 1, 0, Span(1, 1, 1, 1, fewest_cores)):
            return None
        return next(filter(None, self._attempts()), None)

    def _attempts(self) -> Iterator[Plan | None]:
        """From the highest aim down."""
        max_sockets = self._request.max_sockets
        for units in self._circles:
            for aim in (SOCKET_AIM,) if max_sockets else aims(self._tenants.mind_kinds):
                yield self._aim_at(aim, units)
        if max_sockets and self._to_beat.astray:
            yield from self._all_that_sockets_give(max_sockets)

    def _aim_at(self, aim: Aim, units: frozenset[int]) -> Plan | None:
        search, prospect = Search(self._tenants, self._size), self._prospect(units)
        max_sockets = self._request.max_sockets
        options = (
            self._seats(prospect, target)
            for target in prospect.targets(aim)
            if target.span.sockets <= (max_sockets or inf)
            and Rank(False, 0, target.span.nodes, self._distance(target.units), target.span) < self._to_beat
        )
        return search.cheapest(self._admitted(search, options, self._size), self._acceptable)

    def _all_that_sockets_give(self, max_sockets: int) -> Iterator[Plan | None]:
        """Jobs that stay may spoil some cores of every socket; the others are still worth having."""
        prospect = self._prospect(self._units)
        if not prospect.gains:
            return
        targets = islice(prospect.sockets(max_sockets), MAX_TARGETS)
        options = [self._seats(prospect, target) for target in targets]
        for seats in sorted(options, key=lambda seats: -seats.room(seats.movers)):
            search, size = Search(self._tenants, self._size), min(seats.room(seats.movers), self._size)
            if self._size - size < self._to_beat.astray:
                yield search.cheapest(self._admitted(search, [seats], size), self._acceptable)

    def _admitted(self, search: Search, options: Iterable[Seats], size: int) -> Iterator[Plan]:
        """Plans in which the job has its better place, and those that left it still wait."""
        for plan, freed in search.cleared(self._start, options, size):
            shares = plan.ledger.place_among(freed if size == self._size else self._units, self._request)
            rank = self._rank(plan.ledger, shares)
            if rank < self._to_beat and not rank.overloaded:
                plan.ledger.hold(NEW_JOB, shares)
                yield plan

    def _acceptable(self, plan: Plan) -> bool:
        own = Counter(plan.ledger.held(NEW_JOB))
        return not self._stays_alone or all(plan.ledger.load[unit] == count for unit, count in own.items())

    def _seats(self, prospect: Prospect, target: Target) -> Seats:
        movers = self._tenants.movers(prospect.occupants(target))
        return Seats(self._ledger, target, movers, whole=bool(self._request.max_sockets))

    def _prospect(self, units: frozenset[int]) -> Prospect:
        return Prospect(self._ledger, units, self._size, self._tenants.candidates(self._ledger, self._size))

    def _rank(self, ledger: Ledger, shares: Shares) -> Rank:
        """Of shares that are not booked yet."""
        overloaded = any(ledger.load[unit] + own > ledger.oversubscription for unit, own in Counter(shares).items())
        span = Span.of(ledger.layout, shares)
        return Rank(
            overloaded, _astray(ledger, shares, self._request.max_sockets), span.nodes, self._distance(shares), span
        )

    def _distance(self, units: Collection[int]) -> int:
        return next(index for index, circle in enumerate(self._circles) if circle.issuperset(units))


def _by_layout_node(ledger: Ledger, free_mb: Mapping[int, int] | None) -> dict[int, float]:
    """A node that is not listed has no free memory, and neither have CPUs in no node."""
    layout = ledger.layout
    if free_mb is None:
        return dict.fromkeys(layout.node_units, inf)
    return {node: free_mb.get(layout.node_ids.get(node, -1), 0) for node in layout.node_units}


def _circles_around(ledger: Ledger, cpus: frozenset[int], usable: frozenset[int]) -> list[frozenset[int]]:
    """The units on these CPUs, and then those on their sockets, where that narrows the usable ones."""
    if not cpus:
        return []
    site = ledger.layout.site
    near = ledger.layout.touching(cpus)
    sockets = {site[unit].socket for unit in near}
    circles = near & usable, frozenset(unit for unit in usable if site[unit].socket in sockets)
    return [circle for circle in dict.fromkeys(circles) if circle and circle != usable]


def _astray(ledger: Ledger, shares: Shares, max_sockets: int | None) -> int:
    if not max_sockets:
        return 0
    layout = ledger.layout
    on_idle_cores = (unit for unit in shares if not any(ledger.load[sibling] for sibling in layout.core[unit]))
    by_socket = Counter(layout.site[unit].socket for unit in on_idle_cores)
    return len(shares) - sum(count for _, count in by_socket.most_common(max_sockets))
