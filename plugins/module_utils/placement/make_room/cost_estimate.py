"""What moves are likely to cost, from a count of each node's free room. The search then finds out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from ..allocator import CpuAllocator
from .movable import MovableJob
from .target_cores import MoveSet

# Added to the price of a move to another node.
DISPLACES_OTHERS = 3
LIKELY_STUCK = 1000


class CostEstimate:
    """For jobs that give way to one of this size."""

    def __init__(self, allocator: CpuAllocator, free_mb: Mapping[int, float], size: int) -> None:
        self._site, self._free, self._free_mb, self._size = allocator.layout.position, allocator.free(), free_mb, size
        self._rooms: Counter[int] = Counter()
        for block in self._free:
            self._rooms[block.position.node] += block.room

    def price_alone(self, mover: MovableJob) -> float:
        """Before it is known which other jobs leave."""
        stays = sum([self._rooms[node] for node in mover.home]) >= self._size
        return mover.price(across=False) if stays else self._price_across(mover)

    def prices(self, move_set: MoveSet) -> dict[MovableJob, float]:
        rooms = self._rooms_after(move_set)
        prices = {}
        for mover in sorted(move_set.leavers, key=MovableJob.bulk, reverse=True):
            node = max(sorted(mover.home), key=rooms.__getitem__)
            if rooms[node] >= mover.size:
                prices[mover] = mover.price(across=False)
            else:
                node = max(sorted(rooms), key=rooms.__getitem__)
                prices[mover] = self._price_across(mover) + DISPLACES_OTHERS * (rooms[node] < mover.size)
            rooms[node] = max(rooms[node] - mover.size, 0)
        return prices

    def _rooms_after(self, move_set: MoveSet) -> Counter[int]:
        """Once the jobs have left and the larger one is in."""
        rooms = self._rooms + Counter(self._site[unit].node for mover in move_set.leavers for unit in mover.shares)
        wanted = self._size
        for node in sorted({self._site[unit].node for unit in move_set.units}):
            taken = min(wanted, rooms[node])
            rooms[node] -= taken
            wanted -= taken
        return rooms

    def _price_across(self, mover: MovableJob) -> float:
        for block in self._free:
            node = block.position.node
            if node not in mover.home and mover.fits([node], self._free_mb) and not mover.units.isdisjoint(block.units):
                return mover.price(across=True)
        return mover.price(across=True) + LIKELY_STUCK
