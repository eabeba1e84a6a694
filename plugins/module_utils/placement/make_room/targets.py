"""Where a job could go if the smaller jobs there left."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from ..allocator import CpuAllocator
from ..domains import KIND, L3, NODE, SOCKET, Level, fewest, joined, roomiest_first
from ..free import room
from ..layout import Position
from ..request import Shares
from ..span import Span


class Aim(NamedTuple):
    """The fewest domains at these levels and, if `tight`, the fewest cores."""

    levels: tuple[Level, ...]
    tight: bool


def aims(mind_kinds: bool, one_per_core: bool) -> tuple[Aim, ...]:
    """Each is tried where those before it are out of reach. A job on separate cores asks only for few NUMA nodes."""
    levels = (NODE, SOCKET, KIND, L3) if mind_kinds else (NODE, SOCKET, L3)
    packed = () if one_per_core else (Aim(levels, tight=True), Aim(levels, tight=False))
    return *packed, Aim((NODE,), tight=False)


SOCKET_AIM = Aim((SOCKET, NODE, KIND, L3), tight=True)


class SiteRoom(NamedTuple):
    position: Position
    free: int
    room: int  # if the smaller jobs left


class Target(NamedTuple):
    """The job is to get `span.cores` of these cores, and is then no wider than `span`."""

    cores: list[tuple[int, ...]]
    span: Span

    @property
    def units(self) -> frozenset[int]:
        return frozenset(unit for core in self.cores for unit in core)


class TargetFinder:
    """The room among these units for a job of this size, if all the candidates left."""

    def __init__(
        self, allocator: CpuAllocator, units: frozenset[int], size: int, candidates: Mapping[Hashable, Shares]
    ) -> None:
        self._allocator, self._units, self._size, self._candidates = allocator, units, size, candidates
        free = Counter({block.position: block.room for block in allocator.free(units)})
        leaving = filter(units.__contains__, chain.from_iterable(candidates.values()))
        rooms = free + Counter(map(allocator.layout.position.__getitem__, leaving))
        self._parts = [
            SiteRoom(position, free[position], rooms[position])
            for position in sorted(rooms, key=lambda position: (-free[position], position))
        ]
        self.gains = sum(rooms.values()) > sum(free.values())

    def targets(self, aim: Aim) -> Iterator[Target]:
        """Those with most free room first."""
        # The usual case needs no search: a job inside one position is in one domain at every level.
        regions: Sequence[Sequence[SiteRoom]] = [
            [part] for part in self._parts if KIND in aim.levels and part.room >= self._size
        ]
        if not regions and room(self._parts) >= self._size:
            # The roomiest nodes may sit on different sockets, so the fewest sockets are searched as well.
            regions = [*fewest([self._parts], SOCKET, self._size), self._parts]
            for level in aim.levels:
                regions = fewest(regions, level, self._size)
            distinct = dict.fromkeys(tuple(sorted(region)) for region in regions)
            regions = sorted(distinct, key=lambda region: -sum(part.free for part in region))
        return (self._target(region, aim.tight) for region in regions)

    def occupants(self, target: Target) -> list[Hashable]:
        units = target.units
        return [job for job, shares in self._candidates.items() if not units.isdisjoint(shares)]

    def sockets(self, count: int) -> Iterator[Target]:
        """Ways to take that many sockets, roomiest first, whether or not they hold the job."""
        sockets = roomiest_first(self._parts, SOCKET)
        return (self._target(region, False) for region in joined(sockets, min(count, len(sockets)), 1))

    def _target(self, region: Sequence[SiteRoom], tight: bool) -> Target:
        cores = [core for part in region for core in self._allocator.layout.cores_at[part.position]]
        if not all(map(self._units.issuperset, cores)):
            cores = [usable for core in cores if (usable := tuple(unit for unit in core if unit in self._units))]
        sizes = sorted((sum(map(self._allocator.size.__getitem__, core)) for core in cores), reverse=True)
        count = bisect_left(list(accumulate(sizes)), self._size) + 1 if tight else min(len(cores), self._size)
        return Target(cores, Span.over((part.position for part in region), count))
