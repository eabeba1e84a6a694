"""Builds a `Topology` from what hwloc or sysfs found, and adds what only the kernel's files say."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .. import cpulist
from .cpuset import allowed_cpus
from .files import CPU_DIR, Files
from .kinds import core_kinds
from .model import Cpus, Gpu, Topology, TopologyError
from .numa import Numa, huge_pages_mb

_LOCAL_DISTANCE = 10


def assemble(
    files: Files,
    *,
    source: str,
    online: Cpus,
    sockets: Iterable[Cpus],
    cores: Iterable[Cpus],
    l3s: Iterable[Cpus],
    numa: Numa,
    gpus: Iterable[Gpu],
) -> Topology:
    """Checks the CPU groups that a source found, and returns the complete topology.

    It adds the cpuset, the isolated CPUs, the kinds of core and the huge pages. Raises `TopologyError` if no CPU is
    online and allowed, or if an online CPU is not in exactly one core and one socket.
    """
    where = f"{source}, reading {files.path(CPU_DIR)},"
    if not online:
        raise TopologyError(f"{where} finds no online CPU with a topology")
    sockets, cores = _ordered(sockets), _ordered(cores)
    _check_partition(where, "core", cores, online)
    _check_partition(where, "socket", sockets, online)

    cpuset = allowed_cpus(files.sysroot) or online
    if cpuset.isdisjoint(online):
        raise TopologyError(f"{where} finds none of the cpuset's CPUs, {cpulist.render(cpuset)}, online")
    distances = {node: {node: _LOCAL_DISTANCE} for node in numa.cpus} if len(numa.cpus) == 1 else numa.distances

    return Topology(
        source=source,
        online=online,
        allowed=online & cpuset,
        isolated=online & (files.read(f"{CPU_DIR}/isolated", cpulist.parse) or frozenset()),
        sockets=sockets,
        cores=cores,
        l3s=_ordered(l3s),
        kinds=core_kinds(files, cores),
        nodes={node: cpus for node, cpus in sorted(numa.cpus.items()) if cpus} or {0: online},
        memory_mb=dict(sorted(numa.memory_mb.items())),
        huge_pages_mb=huge_pages_mb(files),
        distances={node: dict(sorted(row.items())) for node, row in sorted(distances.items())},
        gpus=tuple(
            Gpu(gpu.pci_address, gpu.local_cpus & online or online)
            for gpu in sorted(gpus, key=lambda gpu: gpu.pci_address)
        ),
    )


def _ordered(groups: Iterable[Cpus]) -> tuple[Cpus, ...]:
    """Returns the groups that are not empty, sorted by their lowest CPU."""
    return tuple(sorted(filter(None, groups), key=min))


def _check_partition(where: str, noun: str, groups: Sequence[Cpus], online: Cpus) -> None:
    """Raises `TopologyError` unless each online CPU is in exactly one of the groups."""
    strays = online.difference(*groups)
    if strays:
        raise TopologyError(f"{where} finds no {noun} for CPUs {cpulist.render(strays)}")
    if sum(map(len, groups)) > len(online):
        raise TopologyError(f"{where} finds {noun}s that overlap")
