"""The units that have time to spare, and the order in which they are lent."""

from __future__ import annotations

from collections.abc import Iterator

from ...topology.model import Cpus
from ..allocator import CpuAllocator
from .balance import NOTHING, Balance

IDLE = 0.1  # of a CPU


class Offers:
    def __init__(self, allocator: CpuAllocator, balance: Balance) -> None:
        self._layout = layout = allocator.layout
        self._spare = dict(balance.spare)
        claimed = {unit for shares in balance.shares.values() for unit in shares}

        def preference(unit: int) -> tuple[bool, bool, int, float, int]:
            """Unclaimed units, then those of idle cores, one thread of each core at first; then the idlest."""
            core = layout.core[unit]
            is_idle = sum([balance.load[each] for each in core]) < IDLE * len(core)
            return unit in claimed, not is_idle, core.index(unit) * is_idle, -self._spare[unit], unit

        self._rank = {unit: rank for rank, unit in enumerate(sorted(self._spare, key=preference))}
        # By node. A unit that is lent with time left over goes to the back, so that few jobs share one.
        self._queues: dict[int, dict[int, None]] = {node: {} for node in layout.node_units}
        for unit in self._rank:
            if self._spare[unit] > NOTHING:
                self._queues[layout.position[unit].node][unit] = None

    def take(
        self, amount: float, nodes: frozenset[int], within: Cpus | None, among: frozenset[int] | None, parts: bool
    ) -> Iterator[tuple[int, float]]:
        """Units that give this much time, or as much as there is, and what each gives.

        Without `parts`, they end before one that would have time left over.
        """
        queues = [self._queues[node] for node in sorted(nodes) if self._queues[node]]
        for queue in sorted(queues, key=len, reverse=True):
            for unit in list(queue) if among is None else sorted(among & queue.keys(), key=self._rank.__getitem__):
                if amount <= NOTHING:
                    return
                if not parts and amount < self._spare[unit] - NOTHING:
                    return
                if within is None or self._layout.threads[unit] <= within:
                    taken = min(amount, self._spare[unit])
                    amount -= taken
                    self._spare[unit] -= taken
                    del queue[unit]
                    if self._spare[unit] > NOTHING:
                        queue[unit] = None
                    yield unit, taken
