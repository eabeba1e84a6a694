"""The sets of caches, NUMA nodes or sockets that would hold a job if other jobs left them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from ..allocator import CpuAllocator
from ..domains import Level, joined, roomiest_first
from ..layout import Position

MAX_JOINED = 8  # ways to join several domains at one level

Grain = Literal["whole cores", "one thread of each core", "any shares"]
Counts = Sequence[tuple[Level, int]]


class Lot(NamedTuple):
    """Shares on one core that are free once these jobs have left."""

    position: Position
    units: tuple[int, ...]
    room: int
    jobs: tuple[Hashable, ...]
    moves: float  # for each share; a job's one move is divided among the shares that it frees


def lots(allocator: CpuAllocator, units: frozenset[int], jobs: set[Hashable], grain: Grain, size: int) -> list[Lot]:
    """Return the room among these units if the jobs left: what is free first, and then the largest jobs' shares."""
    sitting: dict[int, list[Hashable]] = defaultdict(list)
    for job in sorted(jobs, key=allocator.held):
        for unit in allocator.held(job):
            sitting[unit].append(job)

    def lot(part: tuple[int, ...], free: int, leaving: Sequence[Hashable]) -> Lot:
        moves, room = sum([1 / min(len(allocator.jobs[job]), size) for job in leaving]), free + len(leaving)
        return Lot(allocator.layout.position[part[0]], part, room, tuple(leaving), moves / max(room, 1))

    def price(lot: Lot) -> tuple[float, int]:
        return lot.moves, sum([len(allocator.jobs[job]) for job in lot.jobs])

    found: list[Lot] = []
    for core in dict.fromkeys(allocator.layout.core[unit] for unit in sorted(units)):
        free = {unit: max(allocator.size[unit] - allocator.load[unit], 0) for unit in core if unit in units}
        if grain == "any shares":
            found += [lot((unit,), free[unit], ()) for unit in free if free[unit]]
            found += [lot((unit,), 0, [job]) for unit in free for job in sitting[unit]]
        elif grain == "one thread of each core":
            threads = [lot((unit,), free[unit], sitting[unit]) for unit in free if free[unit] or sitting[unit]]
            found += sorted(threads, key=price)[:1]
        elif all(len(sitting[unit]) == allocator.load[unit] for unit in core):
            found.append(lot(tuple(free), sum(free.values()), [job for unit in core for job in sitting[unit]]))
    return sorted(found, key=price)


def targets(region: Sequence[Lot], counts: Counts, size: int) -> Iterator[Sequence[Lot]]:
    """Yield the parts of the region that hold `size` shares in at most that many domains at each level."""
    (level, count), *others = counts
    domains = roomiest_first(region, level)
    for part in joined(domains, min(count, len(domains)), size, MAX_JOINED):
        part.sort(key=lambda lot: lot.moves)
        yield from targets(part, others, size) if others else [part]


def first_lots(target: Sequence[Lot], size: int, staying: set[Hashable]) -> list[Lot]:
    """Return the first lots that hold `size` shares, or as many as there are, where no job must stay."""
    chosen = []
    for lot in target:
        if size > 0 and staying.isdisjoint(lot.jobs):
            chosen.append(lot)
            size -= lot.room
    return chosen


def jobs_on(chosen: Sequence[Lot]) -> list[Hashable]:
    return list(dict.fromkeys(job for lot in chosen for job in lot.jobs))
