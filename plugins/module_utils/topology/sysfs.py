"""Reads the topology from the kernel's files under /sys."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator

from .. import cpulist
from .assemble import assemble
from .files import CPU_DIR, Files
from .model import Cpus, Gpu, Topology
from .numa import read_numa
from .pci import GPU_CLASSES, is_gpu

_PCI_DIR = "sys/bus/pci/devices"


def read(sysroot: str = "/") -> Topology:
    """Returns the topology that the files below the sysroot describe, or raises `TopologyError`."""
    files = Files(sysroot)
    online = _online(files)
    return assemble(
        files,
        source="sysfs",
        online=online,
        sockets=_groups(online, lambda cpu: _siblings(files, cpu, "package_cpus", "core_siblings")),
        cores=_cores(files, online),
        l3s=_l3s(files, online),
        numa=read_numa(files, online),
        gpus=_gpus(files),
    )


def _online(files: Files) -> Cpus:
    """Returns the online CPUs that have a topology.

    The directories alone cannot show this: an offline CPU keeps its directory, and on some kernels its topology too.
    """
    cpus = files.read(f"{CPU_DIR}/online", cpulist.parse)
    if cpus is None:
        present = files.numbered(CPU_DIR, "cpu")
        cpus = frozenset(cpu for cpu in present if files.text(f"{CPU_DIR}/cpu{cpu}/online") != "0")
    return frozenset(cpu for cpu in cpus if os.path.isdir(files.path(f"{CPU_DIR}/cpu{cpu}/topology")))


def _groups(online: Cpus, group_of: Callable[[int], Cpus | None]) -> list[Cpus]:
    """Divides the online CPUs into groups. It calls `group_of` only for the first CPU of each group."""
    groups = []
    seen: set[int] = set()
    for cpu in sorted(online):
        if cpu not in seen:
            groups.append(online.intersection(group_of(cpu) or ()))
            seen.update(groups[-1])
    return groups


def _siblings(files: Files, cpu: int, name: str, old_name: str) -> Cpus | None:
    """Returns the CPUs in one of this CPU's topology files, which older kernels call `old_name`.

    These sets are the only sure guide, since core ids and package ids may repeat, or be -1.
    """
    at = f"{CPU_DIR}/cpu{cpu}/topology"
    return files.cpus(f"{at}/{name}", f"{at}/{old_name}", f"{at}/{name}_list", f"{at}/{old_name}_list")


def _core_of(files: Files, cpu: int) -> Cpus | None:
    """Returns the hardware threads of the core that this CPU is on."""
    return _siblings(files, cpu, "core_cpus", "thread_siblings")


def _cores(files: Files, online: Cpus) -> list[Cpus]:
    """Returns the hardware threads of each core. On an AMD Bulldozer, each CPU counts as a core of its own."""
    cores = _groups(online, lambda cpu: _core_of(files, cpu))
    # Linux shows the two cores of an AMD Bulldozer module as threads, though with two core ids.
    info = files.first_cpuinfo()
    if info.get("vendor_id") == "AuthenticAMD" and info.get("cpu family") in ("21", "22"):
        ids = {files.text(f"{CPU_DIR}/cpu{cpu}/topology/core_id") for cpu in max(cores, key=len, default=online)}
        if len(ids) > 1:
            return [frozenset({cpu}) for cpu in online]
    return cores


def _l3s(files: Files, online: Cpus) -> list[Cpus]:
    """Returns the CPUs of each L3 cache.

    Firmware may leave the set of a private cache empty, and then the cache is taken to be the core's. It may also
    describe caches that overlap, and then the first cache gets the common CPUs.
    """

    def l3_of(cpu: int) -> Cpus | None:
        cpus = files.cpus_sharing_cache(cpu, level=3)
        return _core_of(files, cpu) if cpus == frozenset() else cpus

    l3s = []
    for cpus in _groups(online, l3_of):
        l3s.append(cpus & online)
        online -= cpus
    return l3s


def _gpus(files: Files) -> Iterator[Gpu]:
    """Yields the GPUs among the PCI devices."""

    def code(name: str) -> int:
        return files.read(name, lambda text: int(text, 16)) or 0

    for address in files.entries(_PCI_DIR):
        at = f"{_PCI_DIR}/{address}"
        pci_class = code(f"{at}/class") >> 8
        if pci_class in GPU_CLASSES and is_gpu(pci_class, code(f"{at}/vendor"), code(f"{at}/device")):
            yield Gpu(address, files.cpus(f"{at}/local_cpus", f"{at}/local_cpulist") or frozenset())
