"""Judges whether a job's CPUs are as close together as they could be.

A level is one of `LEVELS`, and a domain is one NUMA node, L3 cache or core.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ...placement import splits
from ...placement.allocator import CpuAllocator
from ...placement.promises import fewest_holding
from ...placement.request import Request
from ...topology.model import Cpus, Topology
from .simulation import ReplayedJob

LEVELS = NODES, L3S, CORES = "NUMA nodes", "L3 caches", "cores"


class LocalityBaseline:
    """Compares a job's CPUs with the fewest NUMA nodes, L3 caches and cores that it needs on an empty machine."""

    def __init__(self, topology: Topology, empty: CpuAllocator) -> None:
        self._empty = empty
        levels = zip(LEVELS, (topology.numa_domains, topology.l3s, topology.cores))
        self._domain = {level: _index(groups, topology.online) for level, groups in levels}
        shares = Counter(self._domain[CORES][unit] for unit, size in empty.size.items() for _ in range(size))
        self._core_sizes = list(shares.values())

    def tight_levels(self, cpus: Sequence[int], job: ReplayedJob) -> list[str]:
        """Returns the levels at which these CPUs span no more domains than the job needs."""
        request = Request(job.cpus, memory_mb=job.memory_mb)
        fewest = {
            NODES: splits.fewest_nodes(self._empty, request),
            L3S: splits.fewest_caches(self._empty, request),
            CORES: fewest_holding(self._core_sizes, job.cpus),
        }
        return [level for level, domain in self._domain.items() if len({domain[cpu] for cpu in cpus}) <= fewest[level]]

    def count_by_node(self, cpus: Sequence[int]) -> Counter[int]:
        """Returns how many of the CPUs are in each NUMA node, by the node's index in `topology.numa_domains`."""
        return Counter(map(self._domain[NODES].__getitem__, cpus))


def _index(groups: Sequence[Cpus], cpus: Cpus) -> dict[int, int]:
    """Returns the index of each CPU's group. The CPUs that are in no group count as one more group."""
    return {**dict.fromkeys(cpus, -1), **{cpu: number for number, group in enumerate(groups) for cpu in group}}
