"""The layout lists the units that jobs may use, and says where in the machine each unit sits.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property
from math import floor
from typing import NamedTuple

from ..topology.model import Cpus, Topology

Cache = tuple[int, int]
"""A cache is named by the indexes of its NUMA node and its L3. An L3 that spans NUMA nodes is one cache in each."""


class Position(NamedTuple):
    """A position says where a unit sits, by an index into the topology's groups at each level.

    The CPUs that are in no group of a level count as one more group.
    """

    node: int
    socket: int
    kind: int
    l3: int

    @property
    def cache(self) -> Cache:
        return self.node, self.l3


class Layout:
    """Describes the units of a machine that jobs may use.

    A unit is a hardware thread or, with `whole_cores`, a core all of whose threads are in `cpus`. It is named by its
    lowest CPU number. NUMA nodes are named by their index in `Position`, and `node_ids` gives the kernel's id for each.
    """

    def __init__(self, topology: Topology, cpus: Iterable[int], whole_cores: bool) -> None:
        usable = topology.online.intersection(cpus)
        coreless = (frozenset({cpu}) for cpu in usable.difference(*topology.cores))
        levels = (topology.numa_domains, topology.sockets, topology.kinds, topology.l3s)
        indexes = [({cpu: i for i, group in enumerate(groups) for cpu in group}, len(groups)) for groups in levels]

        self.threads: dict[int, Cpus] = {}
        self.core: dict[int, tuple[int, ...]] = {}  # for each unit, all the units of its core
        for core in sorted((*topology.cores, *coreless), key=min):
            if whole_cores:
                units = {min(core): core} if core <= usable else {}
            else:
                units = {cpu: frozenset({cpu}) for cpu in sorted(core & usable)}
            self.threads.update(units)
            self.core.update(dict.fromkeys(units, tuple(units)))
        self.position = {unit: Position(*(index.get(unit, other) for index, other in indexes)) for unit in self.threads}
        self.units = sorted(self.threads, key=self.position.__getitem__)  # Neighbours are side by side.
        self.cpus: Cpus = frozenset().union(*self.threads.values())
        self._unit_of = {cpu: unit for unit, threads in self.threads.items() for cpu in threads}
        self.all_units = frozenset(self.units)
        self.widest_core = max(map(len, self.core.values()), default=0)
        self.node_ids = dict(enumerate(sorted(node for node, cpus in topology.nodes.items() if cpus)))
        self.memory_mb = {index: topology.ordinary_memory_mb(node) for index, node in self.node_ids.items()}

    @cached_property
    def cores_at(self) -> dict[Position, list[tuple[int, ...]]]:
        """Returns the cores at each position. Each core is a tuple of its units that are at that position."""
        cores: dict[Position, dict[tuple[int, ...], list[int]]] = {}
        for unit in self.units:
            cores.setdefault(self.position[unit], {}).setdefault(self.core[unit], []).append(unit)
        return {position: [tuple(units) for units in parts.values()] for position, parts in cores.items()}

    @cached_property
    def as_fast_as(self) -> dict[int, frozenset[int]]:
        """Returns, for each kind of core, the units of that kind or of a faster kind."""
        kinds = {position.kind for position in self.cores_at}
        return {kind: frozenset(unit for unit in self.units if self.position[unit].kind <= kind) for kind in kinds}

    @cached_property
    def node_units(self) -> dict[int, frozenset[int]]:
        """Returns the units of each NUMA node."""
        nodes = {position.node for position in self.cores_at}
        return {
            node: frozenset(unit for unit in self.units if self.position[unit].node == node) for node in sorted(nodes)
        }

    @cached_property
    def node_threads(self) -> dict[int, int]:
        """Returns the number of hardware threads in each NUMA node."""
        return {node: sum(len(self.threads[unit]) for unit in units) for node, units in self.node_units.items()}

    @cached_property
    def cache_units(self) -> dict[Cache, frozenset[int]]:
        """Returns the units of each L3 cache."""
        units: dict[Cache, list[int]] = {}
        for unit in self.units:
            units.setdefault(self.position[unit].cache, []).append(unit)
        return {cache: frozenset(each) for cache, each in units.items()}

    @cached_property
    def cache_threads(self) -> dict[Cache, int]:
        """Returns the number of hardware threads in each L3 cache."""
        return {cache: sum(len(self.threads[unit]) for unit in units) for cache, units in self.cache_units.items()}

    @cached_property
    def cache_cores(self) -> dict[Cache, int]:
        """Returns the number of cores in each L3 cache."""
        return {cache: len({self.core[unit] for unit in units}) for cache, units in self.cache_units.items()}

    def sizes_for(self, oversubscription: Fraction) -> dict[int, int]:
        """Returns how many shares each unit holds. At a factor of 1.5, the units hold one and two alternately."""
        ends = [floor(count * oversubscription) for count in range(len(self.units) + 1)]
        return {unit: end - start for unit, start, end in zip(self.units, ends, ends[1:])}

    def nodes_of(self, units: Iterable[int]) -> frozenset[int]:
        return frozenset(self.position[unit].node for unit in units)

    def caches_of(self, units: Iterable[int]) -> frozenset[Cache]:
        return frozenset(position.cache for position in set(map(self.position.__getitem__, units)))

    def units_of(self, nodes: Iterable[int]) -> frozenset[int]:
        return frozenset().union(*(self.node_units[node] for node in nodes))

    def touching(self, cpus: Cpus) -> frozenset[int]:
        """Returns the units that have at least one thread among these CPUs."""
        return frozenset(map(self._unit_of.__getitem__, cpus & self.cpus))

    def inside(self, mask: Cpus) -> frozenset[int]:
        """Returns the units that lie wholly inside the mask or, if there are none, the units that overlap it."""
        return self.wholly_inside(mask) or self.touching(mask)

    def wholly_inside(self, mask: Cpus) -> frozenset[int]:
        """Returns the units all of whose threads are in the mask."""
        return self.all_units - self.touching(self.cpus - mask)
