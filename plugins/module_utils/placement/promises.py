"""Counts the CPUs and the memory of each NUMA node, and how much of both has been promised to jobs.

CPUs are counted in shares, and a share is one slot CPU.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from copy import copy
from itertools import accumulate
from typing import NamedTuple


class Need(NamedTuple):
    """Says how many NUMA nodes a job needs on an empty machine. A job that is on more than `nodes` is split."""

    for_cpus: int
    for_memory: int

    @property
    def nodes(self) -> int:
        """Returns how many NUMA nodes the job needs for both its CPUs and its memory."""
        return max(self)

    @property
    def memory_widens(self) -> bool:
        """Returns whether the job's memory needs more NUMA nodes than its CPUs do."""
        return self.for_memory > self.for_cpus


class NodeShortfall(NamedTuple):
    """Says how many shares and how much memory some NUMA nodes lack for a new job, given their other promises."""

    shares: int = 0
    memory_mb: int = 0


class Promise(NamedTuple):
    """Holds the shares and the memory that one job was promised in each NUMA node."""

    shares: Mapping[int, int]
    memory_mb: Mapping[int, int]


class Promises:
    """Keeps the sums of what jobs were promised in each NUMA node.

    NUMA nodes are named by their index in the layout. `capacity` and `size_mb` have the shares and the memory of each.
    `shares` and `memory_mb` have the sums of the promises, and callers must not change them.
    """

    def __init__(self, capacity: Mapping[int, int], size_mb: Mapping[int, int]) -> None:
        self.capacity, self.size_mb = capacity, size_mb
        self.shares: Counter[int] = Counter()
        self.memory_mb: Counter[int] = Counter()
        self._jobs: dict[Hashable, Promise] = {}
        self._jobs_by_size: Counter[int] = Counter()

    def copy(self) -> Promises:
        other = copy(self)
        other.shares, other.memory_mb = self.shares.copy(), self.memory_mb.copy()
        other._jobs, other._jobs_by_size = self._jobs.copy(), self._jobs_by_size.copy()
        return other

    def add(self, job: Hashable, weights: Mapping[int, int], shares: int, memory_mb: int) -> None:
        """Records a job's promise, divided among the NUMA nodes in proportion to `weights`.

        The kernel allocates memory where it is first used, so the memory is divided in the same way as the CPUs.
        """
        self._jobs[job] = promise = Promise(_divided(shares, weights), _divided(memory_mb, weights))
        self._jobs_by_size[sum(promise.shares.values())] += 1
        self.shares.update(promise.shares)
        self.memory_mb.update(promise.memory_mb)

    def remove(self, job: Hashable) -> None:
        if promise := self._jobs.pop(job, None):
            self._jobs_by_size -= Counter([sum(promise.shares.values())])
            self.shares.subtract(promise.shares)
            self.memory_mb.subtract(promise.memory_mb)

    def memory_of(self, job: Hashable) -> int:
        return sum(self._jobs[job].memory_mb.values())

    @property
    def usual_size(self) -> int:
        """Returns the job size that accounts for the most promised shares, or 1 if there is no job.

        A job of that size is likely to come again.
        """
        return max(self._jobs_by_size, key=lambda size: (size * self._jobs_by_size[size], size), default=1)

    def shortfall(self, nodes: Collection[int], shares: int, memory_mb: int) -> NodeShortfall:
        """Returns how much of these shares and this memory does not fit into what the nodes have not promised yet."""
        for node in nodes:
            shares -= max(self.capacity[node] - self.shares[node], 0)
            memory_mb -= max(self.size_mb[node] - self.memory_mb[node], 0)
        return NodeShortfall(max(shares, 0), max(memory_mb, 0))

    def fullness(self, nodes: Collection[int], more_shares: int) -> float:
        """Returns the fraction of these NUMA nodes' shares that would be promised with `more_shares` added."""
        promised = more_shares + sum([self.shares[node] for node in nodes])
        return promised / sum([self.capacity[node] for node in nodes])

    def need(self, capacity: Mapping[int, int], shares: int, memory_mb: int) -> Need:
        """Returns how many of the NUMA nodes in `capacity` a job would need on an empty machine.

        `capacity` has the number of shares that the job may use in each NUMA node.
        """
        return Need(
            fewest_holding(capacity.values(), shares),
            fewest_holding(map(self.size_mb.__getitem__, capacity), memory_mb),
        )


def fewest_holding(sizes: Iterable[int], amount: int) -> int:
    """Returns how many of these sizes it takes to reach the amount, taking the largest first.

    For example, the sizes 4, 8 and 8 give 2 for an amount of 10. The result is never less than 1, and an amount above
    the total of the sizes counts as that total.
    """
    held = list(accumulate(sorted(sizes, reverse=True))) or [0]
    return bisect_left(held, min(amount, held[-1])) + 1


def _divided(amount: int, weights: Mapping[int, int]) -> dict[int, int]:
    """Divides the amount in proportion to the weights.

    The parts are whole numbers, so that sums do not drift as jobs come and go.
    """
    parts, rest = {}, sum(weights.values())
    for node in sorted(weights):
        parts[node] = amount * weights[node] // rest
        amount, rest = amount - parts[node], rest - weights[node]
    return parts
