"""Describes a machine's CPUs and how they are grouped, in the same form for every source."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import pci

Cpus = frozenset[int]


class TopologyError(Exception):
    """This error means that a source of the topology is missing, is broken or does not answer."""


@dataclass(frozen=True)
class Gpu:
    pci_address: str
    local_cpus: Cpus


@dataclass(frozen=True)
class Topology:
    """Describes a machine's CPUs, caches, NUMA nodes and GPUs.

    Every set holds the kernel's numbers of online CPUs. Groups are sorted by their lowest CPU.
    """

    online: Cpus
    allowed: Cpus  # the CPUs that the cpuset permits
    sockets: tuple[Cpus, ...]
    cores: tuple[Cpus, ...]
    nodes: Mapping[int, Cpus]  # only the NUMA nodes that have CPUs
    l3s: tuple[Cpus, ...] = ()
    isolated: Cpus = frozenset()
    kinds: tuple[Cpus, ...] = ()  # a hybrid chip's kinds of core, fastest first; empty if all cores are alike
    memory_mb: Mapping[int, int] = field(default_factory=dict)  # for each NUMA node, even one without CPUs
    # This is the part of `memory_mb` that is in huge pages. Only the NUMA nodes that have some are listed.
    huge_pages_mb: Mapping[int, int] = field(default_factory=dict)
    distances: Mapping[int, Mapping[int, int]] = field(default_factory=dict)
    gpus: tuple[Gpu, ...] = ()
    source: str = ""

    def to_facts(self) -> dict[str, Any]:
        """Returns the topology as Ansible facts, which contain only JSON types."""
        huge_pages = {str(node): size for node, size in self.huge_pages_mb.items()}
        return {
            "source": self.source,
            "sockets": len(self.sockets),
            "physical_cores": len(self.cores),
            "logical_cpus": len(self.online),
            "numa_nodes": len(self.nodes),
            "threads_per_core": self.threads_per_core,
            "online_cpus": sorted(self.online),
            "allowed_cpus": sorted(self.allowed),
            "isolated_cpus": sorted(self.isolated),
            "socket_cpus": [sorted(cpus) for cpus in self.sockets],
            "l3_cpus": [sorted(cpus) for cpus in self.l3s],
            "core_cpus": [sorted(cpus) for cpus in self.cores],
            "core_kind_cpus": [sorted(cpus) for cpus in self.kinds],
            "numa_cpus": {str(node): sorted(cpus) for node, cpus in self.nodes.items()},
            "numa_memory_mb": {str(node): size for node, size in self.memory_mb.items()},
            **({"numa_huge_pages_mb": huge_pages} if huge_pages else {}),
            "numa_distances": {
                str(node): {str(other): distance for other, distance in row.items()}
                for node, row in self.distances.items()
            },
            "gpus": [{"pci_address": gpu.pci_address, "local_cpus": sorted(gpu.local_cpus)} for gpu in self.gpus],
        }

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any]) -> Topology:
        """Rebuilds a topology from the result of `to_facts`. Keys that only refine placement may be left out."""
        return cls(
            online=frozenset(facts["online_cpus"]),
            allowed=frozenset(facts["allowed_cpus"]),
            sockets=_sets(facts["socket_cpus"]),
            cores=_sets(facts["core_cpus"]),
            nodes={int(node): frozenset(cpus) for node, cpus in facts["numa_cpus"].items()},
            l3s=_sets(facts.get("l3_cpus", ())),
            isolated=frozenset(facts.get("isolated_cpus", ())),
            kinds=_sets(facts.get("core_kind_cpus", ())),
            memory_mb={int(node): size for node, size in facts.get("numa_memory_mb", {}).items()},
            huge_pages_mb={int(node): size for node, size in facts.get("numa_huge_pages_mb", {}).items()},
            distances={
                int(node): {int(other): distance for other, distance in row.items()}
                for node, row in facts.get("numa_distances", {}).items()
            },
            gpus=tuple(Gpu(gpu["pci_address"], frozenset(gpu["local_cpus"])) for gpu in facts.get("gpus", ())),
            source=facts.get("source", ""),
        )

    @property
    def threads_per_core(self) -> int:
        return max(map(len, self.cores))

    @property
    def numa_domains(self) -> tuple[Cpus, ...]:
        """Returns the CPUs of each NUMA node. Any CPUs that are in no NUMA node follow as one more group."""
        strays = self.online.difference(*self.nodes.values())
        return tuple(cpus for cpus in (*(self.nodes[node] for node in sorted(self.nodes)), strays) if cpus)

    def ordinary_memory_mb(self, node: int) -> int:
        """Returns the NUMA node's memory without its huge pages, which are kept for programs that ask for them."""
        return max(self.memory_mb.get(node, 0) - self.huge_pages_mb.get(node, 0), 0)

    def nodes_of(self, cpus: Iterable[int]) -> list[int]:
        """Returns the sorted ids of the NUMA nodes that contain any of these CPUs."""
        wanted = frozenset(cpus)
        return sorted(node for node, members in self.nodes.items() if not members.isdisjoint(wanted))

    def cpus_by_gpu(self) -> dict[str, Cpus]:
        """Returns the local CPUs of each GPU, by its PCI address in the form that `pci.address_in` gives."""
        return {pci.address_in(gpu.pci_address): gpu.local_cpus for gpu in self.gpus}

    def caches_of(self, cpus: Iterable[int]) -> list[int]:
        """Returns the L3 caches that contain any of these CPUs, as indexes into `l3s`."""
        wanted = frozenset(cpus)
        return [index for index, members in enumerate(self.l3s) if not members.isdisjoint(wanted)]

    @property
    def has_chiplets(self) -> bool:
        """Returns whether the machine has more L3 caches than NUMA nodes.

        On such a machine, the caches say more about where a job runs than the NUMA nodes do.
        """
        return len(self.l3s) > len(self.nodes)


def _sets(groups: Iterable[Iterable[int]]) -> tuple[Cpus, ...]:
    return tuple(frozenset(group) for group in groups)
