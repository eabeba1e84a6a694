"""Which jobs must leave a target, so that it holds a larger one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..allocator import CpuAllocator
from .movable import MovableJob
from .targets import Target


class MoveSet(NamedTuple):
    leavers: tuple[MovableJob, ...]
    units: frozenset[int]  # of the cores that then hold the job


class TargetCores:
    """The cores of a target, by index. With `whole`, a core counts only once no other job is on it."""

    def __init__(self, allocator: CpuAllocator, target: Target, movers: Sequence[MovableJob], whole: bool) -> None:
        self.movers = movers
        self._cores, self._count = target.cores, target.span.cores
        load, size = allocator.load, allocator.size
        self._free = [
            sum([size[unit] - load[unit] for unit in core if load[unit] < size[unit]]) for core in self._cores
        ]
        self._empty_at = [  # the room at which a core is rid of all jobs
            free + sum(load[unit] for unit in allocator.layout.core[core[0]])
            for core, free in zip(self._cores, self._free)
            if whole
        ]
        index = {unit: core_index for core_index, core in enumerate(self._cores) for unit in core}
        self._taken = {mover: [index[unit] for unit in mover.shares if unit in index] for mover in movers}

    def room(self, leavers: Iterable[MovableJob]) -> int:
        return sum(sorted(self._rooms(leavers), reverse=True)[: self._count])

    def move_sets(self, shares: int, prices: Mapping[MovableJob, float]) -> Iterator[MoveSet]:
        """A few cheap ways to free the shares. Large jobs free more, but are harder to house, so each size is tried."""
        allowed = prices
        while self.room(allowed) >= shares:
            leavers = self._needed(self._enough(shares, allowed), shares, prices)
            roomiest = sorted(zip(self._rooms(leavers), self._cores), key=lambda pair: -pair[0])[: self._count]
            yield MoveSet(leavers, frozenset(unit for _, core in roomiest for unit in core))
            if not leavers:
                return
            largest = max(mover.size for mover in leavers)
            allowed = {mover: price for mover, price in allowed.items() if mover.size < largest}

    def _rooms(self, leavers: Iterable[MovableJob]) -> list[int]:
        rooms = self._free.copy()
        for mover in leavers:
            for core_index in self._taken[mover]:
                rooms[core_index] += 1
        return [room * (room == empty) for room, empty in zip(rooms, self._empty_at)] or rooms

    def _enough(self, shares: int, prices: Mapping[MovableJob, float]) -> list[MovableJob]:
        """Empty the cheapest of the roomiest cores. A job's price is split over the shares that it frees here."""
        movers = list(prices)
        costs = [0.0] * len(self._cores)
        sitting: list[list[int]] = [[] for _ in self._cores]  # as a tie-break, keeps the cores of one job together
        for number, mover in enumerate(movers):
            for core_index in self._taken[mover]:
                costs[core_index] += prices[mover] / len(self._taken[mover])
                sitting[core_index].append(number)
        leaving: set[int] = set()
        for room, _, numbers in sorted(zip(self._rooms(movers), costs, sitting), key=lambda row: (-row[0], row[1:])):
            if shares <= 0:
                break
            leaving.update(numbers)
            shares -= room
        return [movers[number] for number in sorted(leaving)]

    def _needed(
        self, leavers: list[MovableJob], shares: int, prices: Mapping[MovableJob, float]
    ) -> tuple[MovableJob, ...]:
        """Let every job stay that can, the dearest first."""
        for mover in sorted(leavers, key=lambda mover: -prices[mover]):
            others = [other for other in leavers if other is not mover]
            if self.room(others) >= shares:
                leavers = others
        return tuple(leavers)
