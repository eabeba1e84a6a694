"""Which running jobs may move, and where each one goes."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from ..allocator import CpuAllocator
from ..free import room
from ..request import Request, Shares
from ..span import Span

MAX_MOVES = 3  # of one job, in its whole run


@dataclass(frozen=True)
class MoveLimits:
    """What a move of a running job must respect."""

    memory_mb: int = 0  # what would follow it to another NUMA node
    moves: int = 0  # how often it has been moved
    within: frozenset[int] | None = None  # CPUs that it must stay inside
    balance: bool = False  # it has one unit on each core, and is to keep that as far as there is room


class Move(NamedTuple):
    shares: Shares
    receivers: frozenset[int]  # Each of these NUMA nodes may get all of the job's memory.


@dataclass
class Movers:
    """The jobs that give way to a new one. It asks for a job's limits only when that job is in the way, and once."""

    before: CpuAllocator
    ask: Callable[[Hashable], MoveLimits | None]
    free_mb: Mapping[int, int] | None
    most_mb: int  # A job that holds more memory than this stays in its NUMA nodes.
    keep_kinds: bool  # No job goes to slower cores of a hybrid chip.
    limits: dict[Hashable, MoveLimits] = field(default_factory=dict)
    staying: set[Hashable] = field(default_factory=set)

    def may_move(self, job: Hashable) -> bool:
        if job not in self.limits and job not in self.staying:
            # A job on an overloaded unit would leave no room behind, and one that is wide for its memory must stay so.
            stays = self.before.overloaded(self.before.held(job)) or self.before.need(self._request(job)).memory_widens
            if not stays and (limits := self.ask(job)) and limits.moves < MAX_MOVES:
                self.limits[job] = limits
            else:
                self.staying.add(job)
        return job in self.limits

    def rehouse(self, job: Hashable, after: CpuAllocator, moves: dict[Hashable, Move]) -> bool:
        """Book the job where it is no wider than before, in its own NUMA nodes if it can, and add that to the moves."""
        layout, old, limits = after.layout, self.before.held(job), self.limits[job]
        home, widest, request = layout.nodes_of(old), Span.of(layout, old), self._request(job, limits.balance)
        units = layout.all_units if limits.within is None else layout.wholly_inside(limits.within)
        if self.keep_kinds and len(layout.as_fast_as) > 1:
            units &= layout.as_fast_as[max(layout.position[unit].kind for unit in old)]
        widest = widest._replace(kinds=len(old), cores=len(old) if limits.balance else widest.cores)
        free = after.free(units)
        open_nodes = {node for node in layout.node_units if limits.memory_mb <= self._spare_mb(node, moves)}
        for nodes in dict.fromkeys([home, home | open_nodes]):
            if room(region := [block for block in free if block.position.node in nodes]) >= len(old):
                if len(old) == 1:  # Hundreds of such jobs may move, so they skip the search among caches.
                    region = [min(region, key=lambda each: (not each.idle_cores.room, each.position.kind, each.room))]
                new_home = layout.nodes_of(shares := after.place_in(region, request))
                receivers = frozenset() if new_home == home else (new_home - home or new_home)
                if receivers <= open_nodes and Span.of(layout, shares).nowhere_wider_than(widest):
                    after.hold(job, shares, request.memory_mb)
                    moves[job] = Move(shares, receivers)
                    return True
        return False

    def _request(self, job: Hashable, balance: bool = False) -> Request:
        return Request(len(self.before.held(job)), memory_mb=self.before.promises.memory_of(job), balance=balance)

    def _spare_mb(self, node: int, moves: Mapping[Hashable, Move]) -> float:
        """Return the most memory that one more job may bring. What leaves is not counted on, since it leaves slowly."""
        free_mb = inf if self.free_mb is None else self.free_mb.get(self.before.layout.node_ids.get(node, -1), 0)
        arriving = sum([self.limits[job].memory_mb for job, move in moves.items() if node in move.receivers])
        return min(free_mb - arriving, self.most_mb)
