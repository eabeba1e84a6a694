"""The search for the cheapest moves that clear a target and house every job that left it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from .clearing import Seats
from .free import room
from .outlook import Outlook
from .request import Request, Shares
from .span import Span
from .targets import Prospect, aims
from .tenants import Mover, Tenants

if TYPE_CHECKING:
    from .ledger import Ledger

MAX_TARGETS = 4  # that are weighed for one job

# A step houses one job, or weighs one target, or some of the jobs on it.
STEPS = 12  # after which a search settles for the best plan that it has
RESERVE_STEPS = 20  # for a search without any plan by then, and one more for each share of the new job
JOBS_PER_STEP = 10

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

    def housing(self, mover: Mover, shares: Shares, widest: Span) -> Plan | None:
        """None where the job would be worse off, or its memory would not fit."""
        layout = self.ledger.layout
        receivers = mover.receivers(layout.nodes_of(shares))
        if not (Span.of(layout, shares).nowhere_wider_than(widest) and mover.fits(receivers, self.free_mb)):
            return None
        ledger = self.ledger.without(())
        ledger.hold(mover.job, shares)
        return Plan(
            ledger,
            {node: free - mover.tenant.memory_mb * (node in receivers) for node, free in self.free_mb.items()},
            {other: price for other, price in self.waiting.items() if other is not mover},
            {**self.moved, mover: mover.price(across=bool(receivers))},
        )


class Search:
    """Depth first, in the order of the estimates, and for a bounded number of steps."""

    def __init__(self, tenants: Tenants, size: int) -> None:
        self._tenants = tenants
        self._reserve = RESERVE_STEPS + size
        self._steps: float = STEPS + self._reserve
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
                self._steps -= 0 if best else self._reserve
                best, self._best_price = plan, plan.price
        return best

    def cleared(self, plan: Plan, options: Iterable[Seats], size: int) -> Iterator[tuple[Plan, frozenset[int]]]:
        """Plans that free this many shares in one of the options, and the units freed."""
        outlook = Outlook(plan.ledger, plan.free_mb, size)
        for seats in islice((seats for seats in options if seats.room(seats.movers) >= size), MAX_TARGETS):
            self._steps -= 1 + len(seats.movers) / JOBS_PER_STEP
            clearings = seats.clearings(size, {mover: outlook.price_alone(mover) for mover in seats.movers})
            priced = [(outlook.prices(clearing), clearing.units) for clearing in clearings]
            for leavers, units in sorted(priced, key=lambda pair: sum(pair[0].values())):
                if plan.price + sum(leavers.values()) < self._best_price:
                    yield plan.without(leavers), units
            if self._steps <= 0:
                return

    def _house_largest(self, plan: Plan) -> Iterator[Plan]:
        """On its own nodes if they have the room, or else on any that have the memory."""
        mover = max(plan.waiting, key=Mover.bulk)
        ledger, widest = plan.ledger, self._tenants.widest(mover)
        open_nodes = mover.home.union(node for node in plan.free_mb if mover.fits([node], plan.free_mb))
        for nodes in dict.fromkeys((mover.home, open_nodes)):
            units = mover.units & ledger.layout.units_of(nodes)
            has_room = room(ledger.free(units)) >= mover.size
            if has_room and (housed := plan.housing(mover, ledger.place_among(units, Request(mover.size)), widest)):
                yield housed
                return
            if mover.size > 1 and (has_room or nodes == open_nodes):
                yield from self._displace(plan, mover, units, widest)

    def _displace(self, plan: Plan, mover: Mover, units: frozenset[int], widest: Span) -> Iterator[Plan]:
        prospect = Prospect(plan.ledger, units, mover.size, self._tenants.candidates(plan.ledger, mover.size))
        tightest, *_ = aims(self._tenants.mind_kinds)
        targets = (target for target in prospect.targets(tightest) if target.span.nowhere_wider_than(widest))
        options = (
            Seats(plan.ledger, target, self._tenants.movers(prospect.occupants(target)), whole=False)
            for target in targets
        )
        for cleared, freed in self.cleared(plan, options, mover.size):
            if housed := cleared.housing(mover, cleared.ledger.place_among(freed, Request(mover.size)), widest):
                yield housed
