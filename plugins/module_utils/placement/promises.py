"""The CPUs and the memory that each NUMA node has, and how much of them its jobs were promised."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from copy import copy
from itertools import accumulate
from typing import NamedTuple


class Need(NamedTuple):
    """How many NUMA nodes a job needs on an empty machine. On more than `nodes`, it is split."""

    for_cpus: int
    for_memory: int

    @property
    def nodes(self) -> int:
        return max(self)

    @property
    def memory_widens(self) -> bool:
        """Whether its memory takes more NUMA nodes than its CPUs would."""
        return self.for_memory > self.for_cpus


class Lack(NamedTuple):
    """What some NUMA nodes lack for one more job, beside what the others were promised."""

    shares: int = 0
    memory_mb: int = 0


class Promise(NamedTuple):
    """To one job, by node."""

    shares: Mapping[int, int]
    memory_mb: Mapping[int, int]


class Promises:
    """Nodes are indexes of the layout. `shares` and `memory_mb` are the sums of the promises, for reading only."""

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
        """Memory is taken where it is first used, so it is divided among the nodes as the job's CPUs are."""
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
        """The size of job that holds the most shares, and so is likely to come again."""
        return max(self._jobs_by_size, key=lambda size: (size * self._jobs_by_size[size], size), default=1)

    def lack(self, nodes: Collection[int], shares: int, memory_mb: int) -> Lack:
        for node in nodes:
            shares -= max(self.capacity[node] - self.shares[node], 0)
            memory_mb -= max(self.size_mb[node] - self.memory_mb[node], 0)
        return Lack(max(shares, 0), max(memory_mb, 0))

    def fullness(self, nodes: Collection[int], more_shares: int) -> float:
        """The part of their CPUs that would be promised, with these shares too."""
        promised = more_shares + sum([self.shares[node] for node in nodes])
        return promised / sum([self.capacity[node] for node in nodes])

    def need(self, capacity: Mapping[int, int], shares: int, memory_mb: int) -> Need:
        """Among the nodes in `capacity`, which has the shares that the job may use in each."""
        return Need(
            fewest_holding(capacity.values(), shares),
            fewest_holding(map(self.size_mb.__getitem__, capacity), memory_mb),
        )


def fewest_holding(sizes: Iterable[int], amount: int) -> int:
    """How few of these hold the amount, or as much of it as all do."""
    held = list(accumulate(sorted(sizes, reverse=True))) or [0]
    return bisect_left(held, min(amount, held[-1])) + 1


def _divided(amount: int, weights: Mapping[int, int]) -> dict[int, int]:
    """In whole numbers, so that sums do not drift as jobs come and go."""
    parts, rest = {}, sum(weights.values())
    for node in sorted(weights):
        parts[node] = amount * weights[node] // rest
        amount, rest = amount - parts[node], rest - weights[node]
    return parts
