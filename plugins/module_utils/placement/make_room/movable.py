"""Decides which running jobs may move, and where each of them goes.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from ..allocator import CpuAllocator
from ..free import Block, count_free
from ..request import Request, Shares
from ..span import Span

MAX_MOVES = 3  # No job is moved more often than this in its whole run.


@dataclass(frozen=True)
class MoveLimits:
    """Holds what a move of a running job must respect."""

    memory_mb: int = 0  # the memory that would follow the job to another NUMA node
    moves: int = 0  # how often the job has been moved so far
    within: frozenset[int] | None = None  # the CPUs that the job must stay inside
    balance: bool = False  # The job has one unit on each core, and is to keep that as far as free cores allow.


class Move(NamedTuple):
    """Holds the new shares of a job that moves, and the NUMA nodes that its memory would be copied to."""

    shares: Shares
    receivers: frozenset[int]  # Each of these NUMA nodes may get all of the job's memory.


@dataclass
class Movers:
    """Finds new CPUs for the jobs that give way to a new job.

    It calls `limits_of` for a job's limits only when that job is in the way, and at most once. `before` is the
    machine before any move.
    """

    before: CpuAllocator
    limits_of: Callable[[Hashable], MoveLimits | None]
    free_mb: Mapping[int, int] | None
    max_copied_mb: int  # A job that holds more memory than this stays in its NUMA nodes.
    keep_kinds: bool  # No job goes to slower cores of a hybrid chip.
    limits: dict[Hashable, MoveLimits] = field(default_factory=dict)
    staying: set[Hashable] = field(default_factory=set)

    def may_move(self, job: Hashable) -> bool:
        """Returns whether the job may move, and records the answer in `limits` or `staying`.

        A job stays if `limits_of` returns None, if it has moved `MAX_MOVES` times, if it is on an overloaded unit, or
        if its memory needs more NUMA nodes than its CPUs do.
        """
        if job not in self.limits and job not in self.staying:
            # A job on an overloaded unit would free no share by leaving. A job that spans several NUMA nodes because of
            # its memory must keep them.
            stays = self.before.overloaded(self.before.held(job)) or self.before.need(self._request(job)).memory_widens
            if not stays and (limits := self.limits_of(job)) and limits.moves < MAX_MOVES:
                self.limits[job] = limits
            else:
                self.staying.add(job)
        return job in self.limits

    def relocate(self, job: Hashable, after: CpuAllocator, moves: dict[Hashable, Move]) -> bool:
        """Books new shares for the job in `after`, records them in `moves`, and returns whether that was possible.

        The job must not be spread wider than before. It stays in its own NUMA nodes if it can, and otherwise goes only
        to NUMA nodes that can take its memory.
        """
        layout, old, limits = after.layout, self.before.held(job), self.limits[job]
        old_nodes, request = layout.nodes_of(old), self._request(job, limits.balance)
        free = after.free(self._allowed_units(job))
        # The job may come to lie on more kinds of core and, if it has one unit on each core, on more cores.
        widest = Span.of(layout, old)
        widest = widest._replace(kinds=len(old), cores=len(old) if limits.balance else widest.cores)
        nodes_with_room = {node for node in layout.node_units if limits.memory_mb <= self._spare_mb(node, moves)}
        for nodes in dict.fromkeys([old_nodes, old_nodes | nodes_with_room]):
            region = [block for block in free if block.position.node in nodes]
            if count_free(region) < len(old):
                continue
            if len(old) == 1:  # Hundreds of such jobs may move, so they skip the search among caches.
                region = [min(region, key=_idle_fast_and_full_first)]
            shares = after.place_in(region, request)
            new_nodes = layout.nodes_of(shares)
            receivers = frozenset() if new_nodes == old_nodes else (new_nodes - old_nodes or new_nodes)
            if receivers <= nodes_with_room and Span.of(layout, shares).nowhere_wider_than(widest):
                after.hold(job, shares, request.memory_mb)
                moves[job] = Move(shares, receivers)
                return True
        return False

    def _allowed_units(self, job: Hashable) -> frozenset[int]:
        """Returns the units inside the job's limits. With `keep_kinds`, those slower than its own are left out."""
        layout, within = self.before.layout, self.limits[job].within
        units = layout.all_units if within is None else layout.wholly_inside(within)
        if self.keep_kinds and len(layout.as_fast_as) > 1:
            return units & layout.as_fast_as[max(layout.position[unit].kind for unit in self.before.held(job))]
        return units

    def _request(self, job: Hashable, balance: bool = False) -> Request:
        """Returns a request for as many shares and as much memory as the job has now."""
        return Request(len(self.before.held(job)), memory_mb=self.before.promises.memory_of(job), balance=balance)

    def _spare_mb(self, node: int, moves: Mapping[Hashable, Move]) -> float:
        """Returns the most memory that one more job may bring to the NUMA node.

        Memory that is due to leave the node does not count as free, since it leaves slowly.
        """
        free_mb = inf if self.free_mb is None else self.free_mb.get(self.before.layout.node_ids.get(node, -1), 0)
        arriving = sum([self.limits[job].memory_mb for job, move in moves.items() if node in move.receivers])
        return min(free_mb - arriving, self.max_copied_mb)


def _idle_fast_and_full_first(block: Block) -> tuple[bool, int, int]:
    """Returns a sort key that prefers a block with an idle core, then faster cores, and then fewer free shares."""
    return not block.idle_cores.free_shares, block.position.kind, block.free_shares
