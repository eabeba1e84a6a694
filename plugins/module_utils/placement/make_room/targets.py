"""Finds the targets: the sets of caches, NUMA nodes or sockets that would hold a job if other jobs left them.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit. Domains and levels are
explained in placement/domains.py.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..allocator import CpuAllocator
from ..domains import Level, joined, most_free_first
from ..layout import Position

MAX_JOINED = 8  # At most this many combinations of domains are tried at one level.

Grain = Literal["whole cores", "one thread of each core", "any shares"]
"""A grain says what the new job is to get on each core."""

Counts = Sequence[tuple[Level, int]]
"""Counts give the most domains that a target may have at each level."""


class Lot(NamedTuple):
    """A lot is some shares on one core that are free once the listed jobs have left."""

    position: Position
    units: tuple[int, ...]
    free_shares: int
    jobs: tuple[Hashable, ...]
    moves: float  # moves per share; each job's move is divided among the shares that it frees


def lots(allocator: CpuAllocator, units: frozenset[int], jobs: set[Hashable], grain: Grain, size: int) -> list[Lot]:
    """Returns the lots that these units would offer to a job of `size` shares if `jobs` left.

    With the grain "whole cores", a lot is a core on which no job stays. With "one thread of each core", it is the unit
    of a core that takes the fewest moves per share. With "any shares", it is the free shares of one unit, or a single
    share of a job that leaves.

    The lots are sorted by moves per share. Lots that are already free thus come first, and then those of large jobs.
    """
    jobs_by_unit: dict[int, list[Hashable]] = defaultdict(list)
    for job in sorted(jobs, key=allocator.held):
        for unit in allocator.held(job):
            jobs_by_unit[unit].append(job)

    def lot(part: tuple[int, ...], free: int, leaving: Sequence[Hashable]) -> Lot:
        """Returns the lot on these units of one core, which have `free` shares before the jobs in `leaving` go."""
        moves, freed = sum([1 / min(len(allocator.jobs[job]), size) for job in leaving]), free + len(leaving)
        return Lot(allocator.layout.position[part[0]], part, freed, tuple(leaving), moves / max(freed, 1))

    def price(lot: Lot) -> tuple[float, int]:
        """Returns a sort key that prefers fewer moves per share, and then moving fewer shares."""
        return lot.moves, sum([len(allocator.jobs[job]) for job in lot.jobs])

    found: list[Lot] = []
    for core in dict.fromkeys(allocator.layout.core[unit] for unit in sorted(units)):
        free = {unit: max(allocator.size[unit] - allocator.load[unit], 0) for unit in core if unit in units}
        if grain == "any shares":
            found += [lot((unit,), free[unit], ()) for unit in free if free[unit]]
            found += [lot((unit,), 0, [job]) for unit in free for job in jobs_by_unit[unit]]
        elif grain == "one thread of each core":
            threads = [
                lot((unit,), free[unit], jobs_by_unit[unit]) for unit in free if free[unit] or jobs_by_unit[unit]
            ]
            found += sorted(threads, key=price)[:1]
        elif all(len(jobs_by_unit[unit]) == allocator.load[unit] for unit in core):
            found.append(lot(tuple(free), sum(free.values()), [job for unit in core for job in jobs_by_unit[unit]]))
    return sorted(found, key=price)


def targets(region: Sequence[Lot], counts: Counts, size: int) -> Iterator[Sequence[Lot]]:
    """Yields the parts of the region that hold `size` shares in no more domains than `counts` allows at each level."""
    (level, count), *others = counts
    domains = most_free_first(region, level)
    for part in joined(domains, min(count, len(domains)), size, MAX_JOINED):
        part.sort(key=lambda lot: lot.moves)
        yield from targets(part, others, size) if others else [part]


def first_lots(target: Sequence[Lot], size: int, staying: set[Hashable]) -> list[Lot]:
    """Returns the target's first lots that together have at least `size` shares, or all if they have fewer.

    It skips each lot that has a job in `staying`.
    """
    chosen = []
    for lot in target:
        if size > 0 and staying.isdisjoint(lot.jobs):
            chosen.append(lot)
            size -= lot.free_shares
    return chosen


def jobs_on(chosen: Sequence[Lot]) -> list[Hashable]:
    """Returns the jobs that must leave these lots, each once."""
    return list(dict.fromkeys(job for lot in chosen for job in lot.jobs))
