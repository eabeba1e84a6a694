"""Decides which smaller jobs move aside, so that a new job gets CPUs that are close together.

A target is a set of caches, NUMA nodes or sockets that the new job could have. The search tries to move jobs out of
each target, and takes the target that needs the fewest moves.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit. Lots and grains are
explained in targets.py.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import gpus
from ..allocator import CpuAllocator
from ..domains import CACHE, NODE, SOCKET
from ..free import count_free
from ..request import Request, Shares
from ..span import Span
from .movable import Move, MoveLimits, Movers
from .targets import Counts, Grain, Lot, first_lots, jobs_on, lots, targets

MAX_TARGETS = 6  # At most this many targets are tried for each aim.
MAX_TRIED = 256  # One decision tries no more moves than this, which bounds its time and the new job's wait.


class Candidate(NamedTuple):
    """A candidate is the machine after some moves, with the shares, not yet booked, that the new job would get."""

    allocator: CpuAllocator
    moves: dict[Hashable, Move]
    shares: Shares


class Aim(NamedTuple):
    """An aim says what the moves should free for the new job."""

    grain: Grain
    counts: Counts  # the most domains allowed at each level
    min_shares: int  # the fewest shares that are worth having


class Drawbacks(NamedTuple):
    """Lists what may be wrong with a placement. The fields are compared in this order, and lower is better."""

    is_on_busy_unit: bool
    is_far: bool  # The job is not beside its GPUs or its preferred CPUs.
    missing_mb: int


class Rank(NamedTuple):
    """Rates a placement of the new job. The fields are compared in this order, and lower is better."""

    overloaded: bool
    misplaced: int  # If the job asked for sockets, this many shares are not on idle cores there.
    nodes: int
    drawbacks: Drawbacks
    span: tuple[int, ...]

    def beats(self, plain: Rank) -> bool:
        """Returns whether this placement is enough better than `plain`, which needs no moves, to be worth moving jobs.

        Smaller drawbacks alone are not worth a move, and a smaller span does not make up for greater drawbacks.
        """
        if self.overloaded or (plain.nodes == 1 and self.drawbacks.is_on_busy_unit > plain.drawbacks.is_on_busy_unit):
            return False  # No job is put on a busy unit while one NUMA node has enough idle units.
        return self._replace(drawbacks=max(self.drawbacks, plain.drawbacks)) < plain


def make_room(
    allocator: CpuAllocator,
    request: Request,
    limits: Callable[[Hashable], MoveLimits | None],
    free_mb: Mapping[int, int] | None = None,
) -> tuple[Shares, dict[Hashable, Shares]]:
    """Returns the shares for a new job, and the new shares of the jobs that move aside for it. Nothing is booked.

    `limits(job)` returns None for a job that must stay. `free_mb` has the free memory of each NUMA node, keyed by the
    kernel's id. If it is None, free memory does not limit the moves.

    No job moves if the machine has too few free shares. Nor does any move for a job that has one share or asked to be
    spread, unless that job is to be placed beside its GPUs. A request for sockets overrides a request to be spread.
    """
    best = Candidate(allocator, {}, allocator.place(request))
    parts = [part for part in gpus.parts(allocator.layout, allocator.usable(request.within), request) if part.shares]
    wants_no_locality = request.shares == 1 or (request.spread and not request.max_sockets)
    if (wants_no_locality and not parts) or allocator.free_shares < request.shares:
        return best.shares, {}
    # A job whose memory is unknown is taken to ask for the same part of the machine's memory as of its CPUs.
    asked_mb = request.memory_mb or sum(allocator.promises.size_mb.values()) * request.shares // allocator.capacity
    keep_kinds = len(allocator.layout.nodes_of(best.shares)) == 1
    search = GreedySearch(Movers(allocator, limits, free_mb, asked_mb, keep_kinds))
    best = search.beside_gpus(best, request, parts) if parts else search.improve(best, request)
    return best.shares, {job: move.shares for job, move in best.moves.items() if move.shares != allocator.held(job)}


class GreedySearch:
    """Searches for the moves that give one new job a better placement, trying at most `MAX_TRIED` moves.

    In its methods, `plain` is the placement that the job gets if no further job moves.
    """

    def __init__(self, movers: Movers) -> None:
        self._movers, self._tried = movers, 0

    def beside_gpus(self, plain: Candidate, request: Request, parts: Sequence[gpus.GpuPart]) -> Candidate:
        """Makes room for each GPU part of the job in turn, as for a job whose mask is those GPUs' local CPUs.

        Returns the resulting candidate, or `plain` if the job would overload a unit in that candidate.
        """
        after, moves = plain.allocator.without(()), plain.moves
        # Each part is booked under a stand-in key for now, so that the later parts do not take its shares.
        keys = [object() for _ in parts]
        for key, part in zip(keys, parts):
            size = min(part.shares, sum(after.size[unit] for unit in part.units))
            piece = Request(size, after.cpus_of(part.units), balance=request.balance)
            after, moves, shares = self.improve(Candidate(after, moves, after.place(piece)), piece, has_gpus=True)
            after.hold(key, shares)
        after = after.without(keys)
        found = Candidate(after, moves, after.place(request))
        return plain if _rank(found, request).overloaded else found

    def improve(self, plain: Candidate, request: Request, has_gpus: bool = False) -> Candidate:
        """Returns a candidate in which moves give the job a better placement, or `plain` if none is found.

        The aims of `_aims` are tried in turn. At the first aim that can be achieved, the candidate with the cheapest
        moves is returned.

        Only jobs smaller than the new job move. With `has_gpus`, larger jobs move too if the new job would otherwise
        overload a unit. No job moves if the new job's memory needs more NUMA nodes than its CPUs do.
        """
        allocator, ideal = plain.allocator, plain.allocator.place_on_empty(replace(request, memory_mb=0))
        to_beat, goal = _rank(plain, request), _rank(Candidate(allocator.empty, {}, ideal), request)
        if not goal.beats(to_beat) or allocator.need(request).memory_widens:
            return plain
        # A GPU's job often has only one CPU, so larger jobs too give way if it would be far from its GPU.
        size_limit = allocator.capacity if has_gpus and to_beat.overloaded else request.shares
        jobs = {job for job in self._movers.before.jobs if len(allocator.held(job)) < size_limit}
        units = allocator.usable(request.within)
        for grain, counts, min_shares in _aims(plain, request, ideal, to_beat.overloaded):
            region = lots(allocator, units, jobs - self._movers.staying, grain, request.shares)
            options = [
                (self._cost_bound(allocator, each, request), each) for each in targets(region, counts, min_shares)
            ]
            best: tuple[tuple[int, ...], Candidate] | None = None
            for cost_bound, target in sorted(options, key=lambda option: option[0])[:MAX_TARGETS]:
                if best and best[0][:3] < cost_bound:
                    break
                found = self._vacate(plain, request, target, min_shares)
                if found and (rank := _rank(found, request)).beats(to_beat):
                    cost = rank.misplaced, *self._cost(found.moves)
                    if best is None or cost < best[0]:
                        best = cost, found
            if best:
                return best[1]
        return plain

    def _vacate(self, plain: Candidate, request: Request, target: Sequence[Lot], min_shares: int) -> Candidate | None:
        """Moves jobs out of the target on a copy of the machine, largest first, and returns that candidate.

        If a job finds no new CPUs, the attempt starts again with that job staying. Returns None if fewer than
        `min_shares` can be freed, or if the search has used up its moves.
        """
        movers, stuck = self._movers, set[Hashable]()
        while count_free(chosen := first_lots(target, request.shares, stuck | movers.staying)) >= min_shares:
            if self._tried + len(leavers := jobs_on(chosen)) > MAX_TRIED:
                break
            # Every job is asked, even after one has refused, so that the next pass knows all the jobs that must stay.
            if sum(map(movers.may_move, leavers)) == len(leavers):
                self._tried += len(leavers)
                after, moves, key = plain.allocator.without(leavers), dict(plain.moves), object()
                freed = frozenset(unit for lot in chosen for unit in lot.units)
                shares = (
                    after.place_among(freed, request) if count_free(chosen) >= request.shares else after.place(request)
                )
                after.hold(key, shares, request.memory_mb)
                leavers.sort(key=lambda job: (-len(plain.allocator.held(job)), -movers.limits[job].memory_mb))
                if (unplaced := next((job for job in leavers if not movers.relocate(job, after, moves)), None)) is None:
                    after.release(key)
                    return Candidate(after, moves, shares)
                stuck.add(unplaced)
        return None

    def _cost(self, moves: Mapping[Hashable, Move]) -> tuple[int, ...]:
        """Returns a sort key for a set of moves, where lower is better.

        The key compares, in this order: whether any memory is copied, how many jobs move, how much memory is copied,
        and how often those jobs have moved before. A move inside a NUMA node copies no memory, so a target that needs
        only such moves comes first.
        """
        limits = self._movers.limits
        copied = [limits[job].memory_mb for job, move in moves.items() if move.receivers]
        return bool(copied), len(moves), sum(copied), sum(limits[job].moves for job in moves)

    def _cost_bound(self, allocator: CpuAllocator, target: Sequence[Lot], request: Request) -> tuple[int, ...]:
        """Returns a lower bound of the target's cost, without trying any move.

        The bound has the shares that the target lacks, whether a job must leave its NUMA nodes, and how many jobs must
        move.
        """
        chosen = first_lots(target, request.shares, self._movers.staying)
        shortfall = allocator.promises.shortfall({lot.position.node for lot in target}, request.shares, 0)
        return max(request.shares - count_free(chosen), 0), shortfall.shares > 0, len(jobs_on(chosen))


def _aims(plain: Candidate, request: Request, ideal: Shares, overloaded: bool) -> Iterator[Aim]:
    """Yields the aims that are worth trying for the job, beginning with the most ambitious.

    `ideal` has the shares that the job would get on an empty machine. `overloaded` says that the job would overload a
    unit in `plain`, where no further job moves.
    """
    layout, size = plain.allocator.layout, request.shares
    span = Span.of(layout, ideal)
    close = [(NODE, span.nodes), (CACHE, len(layout.caches_of(ideal)))]
    if request.one_per_core:
        yield Aim("one thread of each core", close, size)
    else:
        yield Aim("whole cores", [(SOCKET, span.sockets), *close], size)
    if request.max_sockets:
        yield Aim("whole cores", [(SOCKET, request.max_sockets)], 1)
    elif overloaded or len(layout.nodes_of(plain.shares)) > span.nodes:
        yield Aim("any shares", [(NODE, span.nodes)], size)


def _rank(candidate: Candidate, request: Request) -> Rank:
    """Rates the placement that the new job would have in this candidate."""
    allocator, shares = candidate.allocator, candidate.shares
    layout = allocator.layout
    misplaced = 0
    overloaded = any(allocator.load[unit] + own > allocator.size[unit] for unit, own in Counter(shares).items())
    if request.max_sockets:
        alone = (unit for unit in shares if not any(allocator.load[sibling] for sibling in layout.core[unit]))
        by_socket = Counter(layout.position[unit].socket for unit in alone)
        misplaced = len(shares) - sum(count for _, count in by_socket.most_common(request.max_sockets))
    span, shortfall = (
        Span.of(layout, shares),
        allocator.promises.shortfall(layout.nodes_of(shares), 0, request.memory_mb),
    )
    is_far = not gpus.is_beside(shares, (request.near, *request.gpus))
    drawbacks = Drawbacks(any(map(allocator.load.get, shares)), is_far, shortfall.memory_mb)
    weighed = (len(layout.caches_of(shares)),) if request.one_per_core else span
    return Rank(overloaded, misplaced, span.nodes, drawbacks, weighed)
