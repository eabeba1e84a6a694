"""Models how fast jobs run on their CPUs.

The model assumes a perfect scheduler, and turns neither a crowded NUMA node nor remote memory into time.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping

from ...placement.layout import Layout

# A core with two busy threads does this many times the work of a core with one. The figure is the median of 29
# machines in HEPscore23's results.
TWO_THREADS = 1.18
TINY = 1e-9

Pool = tuple[Hashable, ...]
"""A pool is the CPUs that exactly the same jobs may use. It is named by those jobs."""


class Model:
    """Estimates how much work jobs get done on a machine.

    In its methods, `cpus` has the CPUs that each job may use, and `wanted` has how many CPUs each job would keep busy.
    """

    def __init__(self, layout: Layout) -> None:
        units = {cpu: unit for unit, threads in layout.threads.items() for cpu in threads}
        self._core = {cpu: layout.core[unit][0] for cpu, unit in units.items()}
        self._node = {cpu: layout.position[unit].node for cpu, unit in units.items()}
        self._core_count, self._node_threads = len(set(self._core.values())), layout.node_threads

    def work(self, cpus: Mapping[Hashable, Collection[int]], wanted: Mapping[Hashable, float]) -> float:
        """Returns the rate at which the jobs do work, where a core with one busy thread counts as 1."""
        cores = {job: {self._core[cpu] for cpu in own} for job, own in cpus.items()}
        return _work(max_busy_cpus(cores, wanted), max_busy_cpus(cpus, wanted))

    def unpinned_work(self, wanted: Mapping[Hashable, float]) -> float:
        """Returns the rate at which the jobs would do work if each could use every CPU."""
        busy = sum(wanted.values())
        return _work(min(busy, self._core_count), min(busy, len(self._core)))

    def crowding(self, cpus: Mapping[Hashable, Collection[int]], wanted: Mapping[Hashable, float]) -> float:
        """Returns how unevenly the load lies on the NUMA nodes, where 1 means evenly and more means less evenly.

        If all the load lies on one of two equal NUMA nodes, it returns 2. Each node's load per thread is divided by
        that of the whole machine, and these ratios are averaged, weighted by the nodes' loads. At least one job must be
        busy.
        """
        busy: dict[int, float] = defaultdict(float)
        for job, own in cpus.items():
            for node, count in Counter(map(self._node.__getitem__, own)).items():
                busy[node] += wanted[job] * count / len(own)
        seen = sum(part * part / self._node_threads[node] for node, part in busy.items())
        return seen * len(self._node) / sum(busy.values()) ** 2


def _work(busy_cores: float, busy_threads: float) -> float:
    """Returns the rate of work of this many busy threads on this many busy cores."""
    return busy_cores + (TWO_THREADS - 1) * (busy_threads - busy_cores)


def max_busy_cpus(cpus: Mapping[Hashable, Collection[int]], wanted: Mapping[Hashable, float]) -> float:
    """Returns how many CPUs the jobs can keep busy together at most, which is computed as a maximum flow.

    Each job may use only its `cpus`, and takes no more than its `wanted`. Two jobs that each want 2 CPUs, and may both
    use only the same 3, keep 3 busy.
    """
    users: dict[int, list[Hashable]] = defaultdict(list)
    for job, own in cpus.items():
        for cpu in set(own):
            users[cpu].append(job)
    flow = _Flow(Counter(map(tuple, users.values())))
    return sum(flow.give(job, wanted[job]) for job in cpus)


class _Flow:
    """Computes a maximum flow of CPU time from pools to jobs, by augmenting paths."""

    def __init__(self, sizes: Mapping[Pool, int]) -> None:
        self._spare = [float(size) for size in sizes.values()]
        self._taken: list[dict[Hashable, float]] = [defaultdict(float) for _ in sizes]
        self._full: set[int] = set()  # pools from which no path leads to spare time
        self._pools: dict[Hashable, list[int]] = defaultdict(list)
        for pool, jobs in enumerate(sizes):
            for job in jobs:
                self._pools[job].append(pool)

    def give(self, job: Hashable, wanted: float) -> float:
        """Gives the job as much of the wanted CPU time as possible, and returns that amount.

        The other jobs keep the amounts that they have, but may be shifted to other CPUs that they may use.
        """
        given = 0.0
        while wanted - given > TINY and (path := self._augmenting_path(job)):
            leaving = [(pool, other) for (_, pool), (other, _) in zip(path, path[1:])]
            amount = min(
                wanted - given, self._spare[path[-1][1]], *(self._taken[pool][other] for pool, other in leaving)
            )
            for taker, pool in path:
                self._taken[pool][taker] += amount
            for pool, other in leaving:
                self._taken[pool][other] -= amount
            self._spare[path[-1][1]] -= amount
            given += amount
        return given

    def _augmenting_path(self, first: Hashable) -> list[tuple[Hashable, int]]:
        """Returns an augmenting path from the job `first` to spare time, or an empty list if there is none.

        Each step is a job and the pool in which it displaces the job of the next step. The last pool has time to spare.
        """
        queue: list[tuple[Hashable, list[tuple[Hashable, int]]]] = [(first, [])]
        jobs, pools = {first}, set()
        for job, path in queue:
            for pool in self._pools[job]:
                if pool in pools or pool in self._full:
                    continue
                if self._spare[pool] > TINY:
                    return [*path, (job, pool)]
                pools.add(pool)
                others = [other for other, taken in self._taken[pool].items() if taken > TINY and other not in jobs]
                jobs.update(others)
                queue += [(other, [*path, (job, pool)]) for other in others]
        self._full |= pools
        return []
