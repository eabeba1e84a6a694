"""The units that jobs may use, and where in the machine each one sits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..topology.model import Cpus, Topology


class Site(NamedTuple):
    """An index into the topology's groups at each level. CPUs in no group of a level count as one more."""

    node: int
    socket: int
    kind: int
    l3: int


class Layout:
    """A unit is a thread or, with `whole_cores`, a core all of whose threads are in `cpus`."""

    def __init__(self, topology: Topology, cpus: Iterable[int], whole_cores: bool) -> None:
        usable = topology.online.intersection(cpus)
        coreless = (frozenset({cpu}) for cpu in usable.difference(*topology.cores))
        levels = (topology.numa_domains, topology.sockets, topology.kinds, topology.l3s)
        indexes = [({cpu: i for i, group in enumerate(groups) for cpu in group}, len(groups)) for groups in levels]

        self.threads: dict[int, Cpus] = {}
        self.core: dict[int, tuple[int, ...]] = {}  # a unit and its siblings
        for core in sorted((*topology.cores, *coreless), key=min):
            if whole_cores:
                units = {min(core): core} if core <= usable else {}
            else:
                units = {cpu: frozenset({cpu}) for cpu in sorted(core & usable)}
            self.threads.update(units)
            self.core.update(dict.fromkeys(units, tuple(units)))
        self.site = {unit: Site(*(index.get(unit, other) for index, other in indexes)) for unit in self.threads}
        self.units = sorted(self.threads, key=self.site.__getitem__)  # neighbours side by side
        self.cpus: Cpus = frozenset().union(*self.threads.values())
        self._unit_of = {cpu: unit for unit, threads in self.threads.items() for cpu in threads}

    def touching(self, cpus: Cpus) -> frozenset[int]:
        """The units with a thread among these CPUs."""
        return frozenset(map(self._unit_of.__getitem__, cpus & self.cpus))

    def inside(self, mask: Cpus) -> frozenset[int]:
        """The units that lie in the mask or, if it holds only parts of units, those."""
        touched = self.touching(mask)
        return (touched - self.touching(self.cpus - mask)) or touched
