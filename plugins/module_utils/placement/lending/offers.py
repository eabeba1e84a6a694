"""Lists the units that have CPU time to spare, in the order in which they are lent.

A unit is the hardware thread or core that a job can get. Time is counted in CPUs.
"""

from __future__ import annotations

from collections.abc import Iterator

from ...topology.model import Cpus
from ..allocator import CpuAllocator
from .budget import NOTHING, TimeBudget

IDLE = 0.1  # A core is idle if its units' average load is below this fraction of a CPU.


class Offers:
    """Hands out the spare CPU time of a `TimeBudget`, and remembers how much is left."""

    def __init__(self, allocator: CpuAllocator, budget: TimeBudget) -> None:
        self._layout = layout = allocator.layout
        self._spare = dict(budget.spare)
        held = {unit for shares in budget.shares.values() for unit in shares}

        def preference(unit: int) -> tuple[bool, bool, int, float, int]:
            """Returns a sort key that puts the unit to lend first at the front.

            Units that no job holds come first. Next come the units of idle cores, beginning with one thread of each
            core. After that, the unit with the most spare time comes first.
            """
            core = layout.core[unit]
            is_idle = sum([budget.load[each] for each in core]) < IDLE * len(core)
            thread = core.index(unit) if is_idle else 0
            return unit in held, not is_idle, thread, -self._spare[unit], unit

        self._rank = {unit: rank for rank, unit in enumerate(sorted(self._spare, key=preference))}
        # Each NUMA node has a queue. A unit that is lent with time left over goes to the back of its queue, so that few
        # jobs share a unit.
        self._queues: dict[int, dict[int, None]] = {node: {} for node in layout.node_units}
        for unit in self._rank:
            if self._spare[unit] > NOTHING:
                self._queues[layout.position[unit].node][unit] = None

    def take(
        self, amount: float, nodes: frozenset[int], within: Cpus | None, among: frozenset[int] | None, may_split: bool
    ) -> Iterator[tuple[int, float]]:
        """Hands out spare time from these NUMA nodes as (unit, time) pairs, up to a total of `amount`.

        The time that is yielded is no longer on offer. If given, `within` has the CPUs that a unit must lie in, and
        `among` has the only units to consider. Without `may_split`, it stops before the first unit that would have time
        left over.
        """
        queues = [self._queues[node] for node in sorted(nodes) if self._queues[node]]
        for queue in sorted(queues, key=len, reverse=True):
            for unit in list(queue) if among is None else sorted(among & queue.keys(), key=self._rank.__getitem__):
                if amount <= NOTHING:
                    return
                if not may_split and amount < self._spare[unit] - NOTHING:
                    return
                if within is None or self._layout.threads[unit] <= within:
                    taken = min(amount, self._spare[unit])
                    amount -= taken
                    self._spare[unit] -= taken
                    del queue[unit]
                    if self._spare[unit] > NOTHING:
                        queue[unit] = None
                    yield unit, taken
