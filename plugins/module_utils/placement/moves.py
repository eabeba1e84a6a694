"""The search for the cheapest moves that clear a target and house every job that left it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from .clearing import Clearing, Seat, Seats
from .free import Region, room
from .request import Request, Shares
from .span import Span
from .targets import AIMS, Prospect, Target
from .tenants import Mover, Tenants

if TYPE_CHECKING:
    from .ledger import Ledger

MAX_TARGETS = 4  # that are weighed for one job
MAX_STEPS = 40  # of one search, besides one for each share of the new job
STEPS_TO_IMPROVE = 10  # on a plan that works

# Added to the estimate for a job that leaves.
DISPLACES_OTHERS = 3
LIKELY_STUCK = 1000

NEW_JOB = object()


class Plan(NamedTuple):
    """The machine after some moves. Jobs are housed largest first, so none is displaced twice."""

    ledger: Ledger
    free_mb: Mapping[int, float]  # memory that leaves a node is not counted on, since it leaves slowly
    waiting: Mapping[Mover, float]  # the jobs without CPUs, and the estimated price of housing each
    moved: Mapping[Mover, float]  # and the price paid for each

    @property
    def price(self) -> float:
        return sum(self.waiting.values()) + sum(self.moved.values())

    def without(self, leavers: Mapping[Mover, float]) -> Plan:
        ledger = self.ledger.without(mover.job for mover in leavers)
        return self._replace(ledger=ledger, waiting={**self.waiting, **leavers})

    def housing(self, mover: Mover, shares: Shares) -> Plan | None:
        """None where the job would be worse off, or its memory would not fit."""
        layout = self.ledger.layout
        receivers = mover.receivers(layout.nodes_of(shares))
        if not (Span.of(layout, shares).nowhere_wider_than(mover.span) and mover.fits(receivers, self.free_mb)):
            return None
        ledger = self.ledger.without(())
        ledger.hold(mover.job, shares)
        return Plan(
            ledger,
            {node: free - mover.tenant.memory_mb * (node in receivers) for node, free in self.free_mb.items()},
            {other: price for other, price in self.waiting.items() if other is not mover},
            {**self.moved, mover: mover.price(across=bool(receivers))},
        )

    def can_leave_home(self, mover: Mover, free: Region) -> bool:
        abroad = (block for block in free if block.site.node not in mover.home)
        return any(
            mover.fits([block.site.node], self.free_mb) and not mover.units.isdisjoint(block.units) for block in abroad
        )


class Search:
    """Depth first, in the order of the estimates, and for a bounded number of steps."""

    def __init__(self, tenants: Tenants, size: int) -> None:
        self._tenants = tenants
        self._steps = MAX_STEPS + size
        self._best_price = inf

    def cheapest(self, starts: Iterator[Plan], acceptable: Callable[[Plan], bool]) -> Plan | None:
        best, stack = None, [starts]
        while stack and self._steps > 0:
            plan = next(stack[-1], None)
            if plan is None:
                stack.pop()
            elif plan.price >= self._best_price:
                continue
            elif plan.waiting:
                self._steps -= 1
                stack.append(self._house_largest(plan))
            elif acceptable(plan):
                best, self._best_price = plan, plan.price
                self._steps = min(self._steps, STEPS_TO_IMPROVE)
        return best

    def seats(self, ledger: Ledger, prospect: Prospect, target: Target, whole: bool = False) -> Seats:
        def seat(units: tuple[int, ...]) -> Seat:
            jobs = (job for unit in units for job in prospect.occupants.get(unit, ()))
            return Seat(
                units,
                free=sum([max(ledger.oversubscription - ledger.load[unit], 0) for unit in units]),
                load=sum([ledger.load[unit] for unit in ledger.layout.core[units[0]]]),
                movers=[mover for mover in map(self._tenants.mover, jobs) if mover],
            )

        return Seats([seat(units) for units in target.cores], target.span.cores, whole)

    def cleared(self, plan: Plan, options: Iterable[Seats], size: int) -> Iterator[tuple[Plan, frozenset[int]]]:
        """Plans that free this many shares in one of the options, the most promising first, and the units freed."""
        free = plan.ledger.free()
        found = {}
        for seats in islice((seats for seats in options if seats.room(seats.movers) >= size), MAX_TARGETS):
            prices = {mover: _guess(plan, free, mover, size) for mover in seats.movers}
            for clearing in seats.clearings(size, prices):
                found[frozenset(clearing.leavers)] = _estimates(plan, free, clearing, size), clearing.units
        for leavers, units in sorted(found.values(), key=lambda pair: sum(pair[0].values())):
            if plan.price + sum(leavers.values()) < self._best_price:
                yield plan.without(leavers), units

    def _house_largest(self, plan: Plan) -> Iterator[Plan]:
        """On its own nodes if they have the room, or else on any that have the memory."""
        mover = max(plan.waiting, key=lambda mover: (mover.size, mover.tenant.memory_mb))
        ledger = plan.ledger
        open_nodes = mover.home.union(node for node in plan.free_mb if mover.fits([node], plan.free_mb))
        for nodes in dict.fromkeys((mover.home, open_nodes)):
            units = mover.units & ledger.layout.units_of(nodes)
            has_room = room(ledger.free(units)) >= mover.size
            if has_room and (housed := plan.housing(mover, ledger.place_among(units, Request(mover.size)))):
                yield housed
                return
            if mover.size > 1 and (has_room or nodes == open_nodes):
                yield from self._displace(plan, mover, units)

    def _displace(self, plan: Plan, mover: Mover, units: frozenset[int]) -> Iterator[Plan]:
        self._steps -= 2
        prospect = Prospect(plan.ledger, units, mover.size, self._tenants.candidates(plan.ledger, mover.size))
        targets = (target for target in prospect.targets(AIMS[0]) if target.span.nowhere_wider_than(mover.span))
        options = (self.seats(plan.ledger, prospect, target) for target in targets)
        for cleared, freed in self.cleared(plan, options, mover.size):
            if housed := cleared.housing(mover, cleared.ledger.place_among(freed, Request(mover.size))):
                yield housed


def _guess(plan: Plan, free: Region, mover: Mover, size: int) -> float:
    """The price of a job that gives way to one of this size, before it is known which others do."""
    if room([block for block in free if block.site.node in mover.home]) >= size:
        return mover.price(across=False)
    return mover.price(across=True) + LIKELY_STUCK * (not plan.can_leave_home(mover, free))


def _estimates(plan: Plan, free: Region, clearing: Clearing, size: int) -> dict[Mover, float]:
    """The price of each job that leaves, from a count of the room that each node would have."""
    site = plan.ledger.layout.site
    rooms: Counter[int] = Counter(site[unit].node for mover in clearing.leavers for unit in mover.shares)
    for block in free:
        rooms[block.site.node] += block.room
    for node in sorted({site[unit].node for unit in clearing.units}):
        taken = min(size, rooms[node])
        rooms[node] -= taken
        size -= taken
    prices = {}
    for mover in sorted(clearing.leavers, key=lambda mover: (-mover.size, -mover.tenant.memory_mb)):
        node = _roomiest(rooms, sorted(mover.home))
        if rooms[node] >= mover.size:
            prices[mover] = mover.price(across=False)
        else:
            node = _roomiest(rooms, sorted(rooms))
            prices[mover] = mover.price(across=True) + DISPLACES_OTHERS * (rooms[node] < mover.size)
            prices[mover] += LIKELY_STUCK * (not plan.can_leave_home(mover, free))
        rooms[node] = max(rooms[node] - mover.size, 0)
    return prices


def _roomiest(rooms: Counter[int], nodes: Sequence[int]) -> int:
    return max(nodes, key=rooms.__getitem__)
