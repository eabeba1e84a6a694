"""The topology as the kernel shows it under /sys."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence

from .. import cpulist
from .assemble import assemble
from .files import CPU_DIR, NODE_DIR, Files
from .model import Cpus, Gpu, Topology
from .pci import GPU_CLASSES, is_gpu

_PCI_DIR = "sys/bus/pci/devices"


def read(sysroot: str = "/") -> Topology:
    files = Files(sysroot)
    online = _online(files)
    ids = files.numbered(NODE_DIR, "node")
    meminfo = {node: f"{NODE_DIR}/node{node}/meminfo" for node in ids} or {0: "proc/meminfo"}
    return assemble(
        files,
        source="sysfs",
        online=online,
        sockets=_groups(online, lambda cpu: _siblings(files, cpu, "package_cpus", "core_siblings")),
        cores=_cores(files, online),
        l3s=_l3s(files, online),
        nodes=node_cpus(files, online),
        memory_mb={node: files.read(name, _total_mb) or 0 for node, name in meminfo.items()},
        distances=_distances(files, ids),
        gpus=_gpus(files),
    )


def node_cpus(files: Files, online: Cpus) -> dict[int, Cpus]:
    """Where nodes claim the same CPUs, as emulated nodes do, the first has them."""
    nodes = {}
    for node in files.numbered(NODE_DIR, "node"):
        at = f"{NODE_DIR}/node{node}"
        nodes[node] = online.intersection(files.cpus(f"{at}/cpumap", f"{at}/cpulist") or ())
        online -= nodes[node]
    return nodes


def _online(files: Files) -> Cpus:
    """An offline CPU keeps its folder, and on some kernels its topology too."""
    cpus = files.read(f"{CPU_DIR}/online", cpulist.parse)
    if cpus is None:
        present = files.numbered(CPU_DIR, "cpu")
        cpus = frozenset(cpu for cpu in present if files.read(f"{CPU_DIR}/cpu{cpu}/online", int) != 0)
    return frozenset(cpu for cpu in cpus if os.path.isdir(files.path(f"{CPU_DIR}/cpu{cpu}/topology")))


def _groups(online: Cpus, group_of: Callable[[int], Cpus | None]) -> list[Cpus]:
    """Asks only the first CPU of each group."""
    groups = []
    seen: set[int] = set()
    for cpu in sorted(online):
        if cpu not in seen:
            groups.append(online.intersection(group_of(cpu) or ()))
            seen.update(groups[-1])
    return groups


def _siblings(files: Files, cpu: int, name: str, old_name: str) -> Cpus | None:
    """Sets are the only sure guide: core and package ids may repeat, or be -1."""
    at = f"{CPU_DIR}/cpu{cpu}/topology"
    return files.cpus(f"{at}/{name}", f"{at}/{old_name}", f"{at}/{name}_list", f"{at}/{old_name}_list")


def _cores(files: Files, online: Cpus) -> list[Cpus]:
    cores = _groups(online, lambda cpu: _siblings(files, cpu, "core_cpus", "thread_siblings"))
    # Linux shows the two cores of an AMD Bulldozer module as threads, though with two core ids.
    info = files.first_cpuinfo()
    if info.get("vendor_id") == "AuthenticAMD" and info.get("cpu family") in ("21", "22"):
        ids = {files.text(f"{CPU_DIR}/cpu{cpu}/topology/core_id") for cpu in max(cores, key=len, default=online)}
        if len(ids) > 1:
            return [frozenset({cpu}) for cpu in online]
    return cores


def _l3s(files: Files, online: Cpus) -> list[Cpus]:
    """Faulty firmware describes caches that overlap; the first has the CPUs."""
    l3s = []
    for cpus in _groups(online, lambda cpu: files.cache(cpu, level=3)):
        l3s.append(cpus & online)
        online -= cpus
    return l3s


def _total_mb(meminfo: str) -> int:
    match = re.search(r"MemTotal:\s*([0-9]+) kB", meminfo)
    return int(match[1]) // 1024 if match else 0


def _distances(files: Files, ids: Sequence[int]) -> dict[int, dict[int, int]]:
    """A row has one column for each online node, in the order of their ids."""
    rows = [files.read(f"{NODE_DIR}/node{node}/distance", lambda text: [*map(int, text.split())]) or [] for node in ids]
    if any(len(row) != len(ids) for row in rows):
        return {}
    return {node: dict(zip(ids, row)) for node, row in zip(ids, rows)}


def _gpus(files: Files) -> Iterator[Gpu]:
    def code(name: str) -> int:
        return files.read(name, lambda text: int(text, 16)) or 0

    for address in files.entries(_PCI_DIR):
        at = f"{_PCI_DIR}/{address}"
        pci_class = code(f"{at}/class") >> 8
        if pci_class in GPU_CLASSES and is_gpu(pci_class, code(f"{at}/vendor"), code(f"{at}/device")):
            yield Gpu(address, files.cpus(f"{at}/local_cpus", f"{at}/local_cpulist") or frozenset())
