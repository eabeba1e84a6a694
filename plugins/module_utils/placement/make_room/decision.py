"""Make room: decide whether moving smaller jobs aside would give a new job a better place, and which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from itertools import islice, takewhile
from math import ceil, inf
from typing import NamedTuple

from ..allocator import CpuAllocator
from ..request import Request, Shares
from ..span import Span
from .movable import MovableJobs, MoveLimits
from .search import MAX_TARGETS, NEW_JOB, MovePlan, Search
from .target_cores import TargetCores
from .targets import SOCKET_AIM, Aim, Target, TargetFinder, aims


class Rank(NamedTuple):
    """How good a place is. Compared in this order; lower is better."""

    overloaded: bool
    astray: int  # shares of a socket-aware job that are not on cores of its own, on its sockets
    nodes: int
    distance: int  # from the CPUs that it wants to be near
    lacking_mb: int  # never below that of the plain place: no job moves for memory that may never be used
    span: Span


def make_room(
    allocator: CpuAllocator,
    request: Request,
    limits: Callable[[Hashable], MoveLimits | None],
    free_mb: Mapping[int, int] | None = None,
    has_time: Callable[[], bool] = lambda: True,
) -> tuple[Shares, dict[Hashable, Shares]]:
    """The shares for a new job, and the new shares of the smaller jobs that give way to it. Nothing is booked.

    `limits(job)` is None for a job that must stay. It is called only where moves could help, once for a job.
    `free_mb` is by the kernel's node id, and None sets no limit.
    Once `has_time()` is false, the best plan so far stands.
    """
    shares = allocator.place(request)
    wants_no_locality = request.spread and not request.max_sockets
    if request.shares == 1 or wants_no_locality or allocator.room < request.shares:
        return shares, {}
    if request.memory_mb and allocator.need(request).memory_widens:  # it needs its nodes, and is not split
        return shares, {}
    start = MovePlan(allocator, _by_layout_node(allocator, free_mb), waiting={}, moved={})
    # On a hybrid chip, only a job that would span NUMA nodes outranks the others' claim to their kind of core.
    mind_kinds = len(allocator.layout.as_fast_as) == 1 or len(allocator.layout.nodes_of(shares)) == 1
    plan = NewJob(start, request, shares, MovableJobs(allocator, limits, mind_kinds), has_time).better_plan()
    if not plan:
        return shares, {}
    moves = {mover.job: held for mover in plan.moved if (held := plan.allocator.held(mover.job)) != mover.shares}
    return plan.allocator.held(NEW_JOB), moves


class NewJob:
    """A new job, which gets the `plain` shares unless moves give it better ones."""

    def __init__(
        self, start: MovePlan, request: Request, plain: Shares, movable: MovableJobs, has_time: Callable[[], bool]
    ) -> None:
        self._start, self._request, self._movable, self._has_time = start, request, movable, has_time
        self._allocator = allocator = start.allocator
        self._size = request.shares
        self._units = allocator.usable(request.within)
        self._circles = [*_circles_around(allocator, request.near, self._units), self._units]
        self._lacking_mb = self._lack(allocator, plain)
        self._to_beat = self._rank(allocator, plain)
        # Packing must not put a job on a busy unit while one node has idle ones for it.
        self._stays_alone = self._to_beat.nodes == 1 and not any(allocator.load[unit] for unit in plain)

    def better_plan(self) -> MovePlan | None:
        fewest_cores = ceil(self._size / (self._allocator.layout.widest_core * self._allocator.largest_unit))
        if self._to_beat == Rank(False, 0, 1, 0, self._lacking_mb, self._weighed(Span(1, 1, 1, 1, fewest_cores))):
            return None
        return next(filter(None, takewhile(lambda plan: plan or self._has_time(), self._attempts())), None)

    def _attempts(self) -> Iterator[MovePlan | None]:
        """Yields the best plan for each aim, or None where there is none. The most ambitious aim comes first."""
        max_sockets = self._request.max_sockets
        for units in self._circles:
            for aim in (SOCKET_AIM,) if max_sockets else aims(self._movable.mind_kinds, self._request.one_per_core):
                yield self._aim_at(aim, units)
        if max_sockets and self._to_beat.astray:
            yield from self._all_that_sockets_give(max_sockets)

    def _aim_at(self, aim: Aim, units: frozenset[int]) -> MovePlan | None:
        search, finder = Search(self._movable, self._size, self._has_time), self._finder(units)
        max_sockets = self._request.max_sockets
        options = (
            self._target_cores(finder, target)
            for target in finder.targets(aim)
            if target.span.sockets <= (max_sockets or inf) and self._best_in(target) < self._to_beat
        )
        return search.cheapest(self._admitted(search, options, self._size), self._acceptable)

    def _all_that_sockets_give(self, max_sockets: int) -> Iterator[MovePlan | None]:
        """Jobs that stay may spoil some cores of every socket; the others are still worth having."""
        finder = self._finder(self._units)
        if not finder.gains:
            return
        targets = islice(finder.sockets(max_sockets), MAX_TARGETS)
        options = [self._target_cores(finder, target) for target in targets]
        for cores in sorted(options, key=lambda cores: -cores.room(cores.movers)):
            search, size = Search(self._movable, self._size, self._has_time), min(cores.room(cores.movers), self._size)
            if self._size - size < self._to_beat.astray:
                yield search.cheapest(self._admitted(search, [cores], size), self._acceptable)

    def _admitted(self, search: Search, options: Iterable[TargetCores], size: int) -> Iterator[MovePlan]:
        """Yields plans in which the new job has its better place, while the jobs that left it have no place yet."""
        for plan, freed in search.cleared(self._start, options, size):
            shares = plan.allocator.place_among(freed if size == self._size else self._units, self._request)
            rank = self._rank(plan.allocator, shares)
            if rank < self._to_beat and not rank.overloaded:
                plan.allocator.hold(NEW_JOB, shares, self._request.memory_mb)
                yield plan

    def _acceptable(self, plan: MovePlan) -> bool:
        own = Counter(plan.allocator.held(NEW_JOB))
        return not self._stays_alone or all(plan.allocator.load[unit] == count for unit, count in own.items())

    def _target_cores(self, finder: TargetFinder, target: Target) -> TargetCores:
        movers = self._movable.movers(finder.occupants(target))
        return TargetCores(self._allocator, target, movers, whole=bool(self._request.max_sockets))

    def _finder(self, units: frozenset[int]) -> TargetFinder:
        return TargetFinder(self._allocator, units, self._size, self._movable.candidates(self._allocator, self._size))

    def _rank(self, allocator: CpuAllocator, shares: Shares) -> Rank:
        """Ranks the place that these shares would give the new job. They must not be booked yet."""
        overloaded = any(allocator.load[unit] + own > allocator.size[unit] for unit, own in Counter(shares).items())
        astray, span = _astray(allocator, shares, self._request.max_sockets), Span.of(allocator.layout, shares)
        lacking_mb = max(self._lack(allocator, shares), self._lacking_mb)
        return Rank(overloaded, astray, span.nodes, self._distance(shares), lacking_mb, self._weighed(span))

    def _best_in(self, target: Target) -> Rank:
        distance = self._distance(target.units)
        return Rank(False, 0, target.span.nodes, distance, self._lacking_mb, self._weighed(target.span))

    def _weighed(self, span: Span) -> Span:
        """A job on separate cores gains nothing from lying closer together inside its NUMA nodes."""
        return Span(span.nodes, 0, 0, 0, 0) if self._request.one_per_core else span

    def _lack(self, allocator: CpuAllocator, shares: Shares) -> int:
        return allocator.promises.lack(allocator.layout.nodes_of(shares), self._size, self._request.memory_mb).memory_mb

    def _distance(self, units: Collection[int]) -> int:
        return next(index for index, circle in enumerate(self._circles) if circle.issuperset(units))


def _by_layout_node(allocator: CpuAllocator, free_mb: Mapping[int, int] | None) -> dict[int, float]:
    """A node that is not listed has no free memory, and neither have CPUs in no node."""
    layout = allocator.layout
    if free_mb is None:
        return dict.fromkeys(layout.node_units, inf)
    return {node: free_mb.get(layout.node_ids.get(node, -1), 0) for node in layout.node_units}


def _circles_around(allocator: CpuAllocator, cpus: frozenset[int], usable: frozenset[int]) -> list[frozenset[int]]:
    """The units on these CPUs, and then those on their sockets, where that narrows the usable ones."""
    if not cpus:
        return []
    position = allocator.layout.position
    near = allocator.layout.touching(cpus)
    sockets = {position[unit].socket for unit in near}
    circles = near & usable, frozenset(unit for unit in usable if position[unit].socket in sockets)
    return [circle for circle in dict.fromkeys(circles) if circle and circle != usable]


def _astray(allocator: CpuAllocator, shares: Shares, max_sockets: int | None) -> int:
    if not max_sockets:
        return 0
    layout = allocator.layout
    on_idle_cores = (unit for unit in shares if not any(allocator.load[sibling] for sibling in layout.core[unit]))
    by_socket = Counter(layout.position[unit].socket for unit in on_idle_cores)
    return len(shares) - sum(count for _, count in by_socket.most_common(max_sockets))
