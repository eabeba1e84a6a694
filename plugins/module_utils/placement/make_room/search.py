"""The search for the cheapest moves that clear a target and house every job that left it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, takewhile
from math import inf
from typing import NamedTuple

from ..allocator import CpuAllocator
from ..free import room
from ..request import Shares
from ..span import Span
from .cost_estimate import CostEstimate
from .movable import MovableJob, MovableJobs
from .target_cores import TargetCores
from .targets import TargetFinder, aims

MAX_TARGETS = 4  # that are weighed for one job

# A step houses one job, or weighs one target, or some of the jobs on it.
STEPS = 12  # after which a search settles for the best plan that it has
RESERVE_STEPS = 20  # for a search without any plan by then, and one more for each share of the new job
JOBS_PER_STEP = 10

NEW_JOB = object()


class MovePlan(NamedTuple):
    """The machine after some moves. Jobs are housed largest first, so none is displaced twice."""

    allocator: CpuAllocator
    free_mb: Mapping[int, float]  # memory that leaves a node is not counted on, since it leaves slowly
    waiting: Mapping[MovableJob, float]  # the jobs without CPUs, and the estimated price of housing each
    moved: Mapping[MovableJob, float]  # and the price paid for each

    @property
    def price(self) -> float:
        return sum(self.waiting.values()) + sum(self.moved.values())

    def without(self, leavers: Mapping[MovableJob, float]) -> MovePlan:
        allocator = self.allocator.without(mover.job for mover in leavers)
        return self._replace(allocator=allocator, waiting={**self.waiting, **leavers})

    def housing(self, mover: MovableJob, shares: Shares, widest: Span) -> MovePlan | None:
        """None where the job would be worse off, or its memory would not fit."""
        layout = self.allocator.layout
        receivers = mover.receivers(layout.nodes_of(shares))
        if not (Span.of(layout, shares).nowhere_wider_than(widest) and mover.fits(receivers, self.free_mb)):
            return None
        allocator = self.allocator.without(())
        allocator.hold(mover.job, shares, mover.request.memory_mb)
        return MovePlan(
            allocator,
            {node: free - mover.limits.memory_mb * (node in receivers) for node, free in self.free_mb.items()},
            {other: price for other, price in self.waiting.items() if other is not mover},
            {**self.moved, mover: mover.price(across=bool(receivers))},
        )


class Search:
    """Depth first, in the order of the estimates, and for a bounded number of steps."""

    def __init__(self, movable: MovableJobs, size: int, has_time: Callable[[], bool]) -> None:
        self._movable, self._has_time = movable, has_time
        self._reserve = RESERVE_STEPS + size
        self._steps: float = STEPS + self._reserve
        self._best_price = inf

    def cheapest(self, starts: Iterator[MovePlan], acceptable: Callable[[MovePlan], bool]) -> MovePlan | None:
        best, stack = None, [starts]
        while stack and self._steps > 0 and self._has_time():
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

    def cleared(
        self, plan: MovePlan, options: Iterable[TargetCores], size: int
    ) -> Iterator[tuple[MovePlan, frozenset[int]]]:
        """Plans that free this many shares in one of the options, and the units freed."""
        estimate = CostEstimate(plan.allocator, plan.free_mb, size)
        for cores in islice((cores for cores in options if cores.room(cores.movers) >= size), MAX_TARGETS):
            self._steps -= 1 + len(cores.movers) / JOBS_PER_STEP
            move_sets = cores.move_sets(size, {mover: estimate.price_alone(mover) for mover in cores.movers})
            in_time = takewhile(lambda _: self._has_time(), move_sets)
            priced = [(estimate.prices(move_set), move_set.units) for move_set in in_time]
            for leavers, units in sorted(priced, key=lambda pair: sum(pair[0].values())):
                if plan.price + sum(leavers.values()) < self._best_price:
                    yield plan.without(leavers), units
            if self._steps <= 0 or not self._has_time():
                return

    def _house_largest(self, plan: MovePlan) -> Iterator[MovePlan]:
        """On its own nodes if they have the room, or else on any that have the memory."""
        mover = max(plan.waiting, key=MovableJob.bulk)
        allocator, widest = plan.allocator, self._movable.widest(mover)
        open_nodes = mover.home.union(node for node in plan.free_mb if mover.fits([node], plan.free_mb))
        for nodes in dict.fromkeys((mover.home, open_nodes)):
            units = mover.units & allocator.layout.units_of(nodes)
            has_room = room(allocator.free(units)) >= mover.size
            if has_room and (housed := plan.housing(mover, allocator.place_among(units, mover.request), widest)):
                yield housed
                return
            if mover.size > 1 and (has_room or nodes == open_nodes):
                yield from self._displace(plan, mover, units, widest)

    def _displace(self, plan: MovePlan, mover: MovableJob, units: frozenset[int], widest: Span) -> Iterator[MovePlan]:
        finder = TargetFinder(plan.allocator, units, mover.size, self._movable.candidates(plan.allocator, mover.size))
        tightest, *_ = aims(self._movable.mind_kinds, mover.request.balance)
        targets = (target for target in finder.targets(tightest) if target.span.nowhere_wider_than(widest))
        options = (
            TargetCores(plan.allocator, target, self._movable.movers(finder.occupants(target)), whole=False)
            for target in targets
        )
        for cleared, freed in self.cleared(plan, options, mover.size):
            if housed := cleared.housing(mover, cleared.allocator.place_among(freed, mover.request), widest):
                yield housed
