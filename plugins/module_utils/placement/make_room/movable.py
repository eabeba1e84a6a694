"""Which running jobs may move, where to, and at what price."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from ..allocator import CpuAllocator
from ..request import Request, Shares
from ..span import Span

MAX_MOVES = 3  # of one job, in its whole run

# Prices, in moves inside a NUMA node.
ACROSS_NODES = 2
PER_MB_ACROSS = 1 / 2048
PER_EARLIER_MOVE = 0.1


@dataclass(frozen=True)
class MoveLimits:
    """What a move of a running job must respect."""

    memory_mb: int = 0  # what would follow it to another NUMA node
    moves: int = 0  # how often it has been moved
    within: frozenset[int] | None = None  # CPUs that it must stay inside
    balance: bool = False  # it has one unit on each core, and is to keep that as far as there is room


@dataclass(frozen=True, eq=False)
class MovableJob:
    """A job that may move. Nodes are indexes of the layout."""

    job: Hashable
    shares: Shares
    limits: MoveLimits
    home: frozenset[int]  # its nodes
    units: frozenset[int]  # where it may go
    request: Request  # for its new place

    @property
    def size(self) -> int:
        return len(self.shares)

    def bulk(self) -> tuple[int, int]:
        """The bulkiest job is housed first, and so has the best chance to stay on its node."""
        return self.size, self.limits.memory_mb

    def price(self, across: bool) -> float:
        move = ACROSS_NODES + PER_MB_ACROSS * self.limits.memory_mb if across else 1
        return move + PER_EARLIER_MOVE * self.limits.moves

    def receivers(self, nodes: frozenset[int]) -> frozenset[int]:
        """Which of these new nodes its memory would go to. Any of them may get all of it."""
        return frozenset() if nodes == self.home else (nodes - self.home or nodes)

    def fits(self, nodes: Iterable[int], free_mb: Mapping[int, float]) -> bool:
        return all(free_mb[node] >= self.limits.memory_mb for node in nodes)


class MovableJobs:
    """Asks about a job only when its answer is needed, and only once.

    With `mind_kinds`, no job goes to slower cores of a hybrid chip, or to more kinds of core.
    """

    def __init__(self, allocator: CpuAllocator, ask: Callable[[Hashable], MoveLimits | None], mind_kinds: bool) -> None:
        self._allocator, self._ask, self.mind_kinds = allocator, ask, mind_kinds
        self._movers: dict[Hashable, MovableJob | None] = {}
        self._allowed = cache(self._allowed_units)  # many jobs have the same limits

    def candidates(self, allocator: CpuAllocator, size: int) -> dict[Hashable, Shares]:
        """The jobs below this size that are not yet known to stay."""
        return {
            job: held for job, held in allocator.jobs.items() if 0 < len(held) < size and self._movers.get(job, True)
        }

    def movers(self, jobs: Collection[Hashable]) -> list[MovableJob]:
        """Those of these jobs that may move, in the order of their CPUs."""
        self._movers.update({job: self._mover(job) for job in jobs if job not in self._movers})
        return sorted(filter(None, map(self._movers.get, jobs)), key=lambda mover: mover.shares)

    def widest(self, mover: MovableJob) -> Span:
        """The span that it must not exceed."""
        span = Span.of(self._allocator.layout, mover.shares)
        if mover.request.balance:
            return span._replace(kinds=mover.size, l3s=mover.size, cores=mover.size)
        return span if self.mind_kinds else span._replace(kinds=mover.size)

    def _mover(self, job: Hashable) -> MovableJob | None:
        layout, shares = self._allocator.layout, self._allocator.held(job)
        # A job on an overloaded unit would leave no room behind.
        limits = None if self._allocator.overloaded(shares) else self._ask(job)
        if limits is None or limits.moves >= MAX_MOVES:
            return None
        request = Request(len(shares), memory_mb=self._allocator.promises.memory_of(job), balance=limits.balance)
        if request.memory_mb and self._allocator.need(request).memory_widens:  # it must not end up on fewer nodes
            return None
        allowed = self._allowed(limits.within, max([layout.position[unit].kind for unit in shares]))
        return MovableJob(job, shares, limits, layout.nodes_of(shares), allowed, request) if allowed else None

    def _allowed_units(self, within: frozenset[int] | None, slowest_kind: int) -> frozenset[int]:
        layout = self._allocator.layout
        units = layout.as_fast_as[slowest_kind] if self.mind_kinds else layout.all_units
        return units if within is None else units & layout.wholly_inside(within)
