"""Machines for tests: built from a short description, or captured from real hardware.

Both kinds have a `name`, a `topology`, and `write(root)`, which lays out their sys/ and proc/ under `root`.
"""

from __future__ import annotations

import json
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from plugins.module_utils import cpulist
from plugins.module_utils.topology.model import Gpu, Topology

CAPTURE_DIR = Path(__file__).resolve().parents[2] / "shared" / "machines"
CPU_DIR = "sys/devices/system/cpu"
NODE_DIR = "sys/devices/system/node"


class Place(NamedTuple):
    """Where one CPU sits. Each number counts over the whole machine."""

    socket: int
    node: int
    l3: int
    core: int
    thread: int
    efficient: bool


@dataclass(frozen=True)
class Machine:
    """An x86 machine. CPU lists are anything that `cpulist.parse` takes."""

    sockets: int = 1
    nodes: int = 1  # per socket
    l3s: int = 1  # per socket; may be 0
    cores: int = 4  # per socket
    threads: int = 2  # per core
    efficient_cores: int = 0  # further cores per socket, with one thread each
    siblings: str = "split"  # CPUs 0 and N share a core; "adjacent" pairs 0 and 1
    offline: object = ""
    isolated: object = ""
    allowed: object = None  # the cpuset of /proc/self; None for no cpuset controller
    node_ids: Sequence[int] | None = None  # 0, 1, 2... unless given
    memory_mb: int | Mapping[int, int] = 16384  # for each node, or by id; further ids are nodes without CPUs
    gpus: Sequence[int] = ()  # the node of each; their addresses are those of HTCondor's simulated GPUs
    name: str = "built"

    @cached_property
    def topology(self):
        online = frozenset(self._places)
        hybrid = {place.efficient for place in self._places.values()} == {False, True}
        nodes = self._groups("node")
        return Topology(
            online=online,
            allowed=online if self.allowed is None else online & cpulist.parse(self.allowed),
            sockets=_ordered(self._groups("socket")),
            cores=_ordered(self._groups("core")),
            nodes=nodes,
            l3s=_ordered(self._groups("l3")) if self.l3s else (),
            isolated=online & cpulist.parse(self.isolated),
            kinds=tuple(self._groups("efficient").values()) if hybrid else (),
            memory_mb=self._memory,
            distances={node: {other: self._distance(node, other) for other in self._memory} for node in self._memory},
            gpus=tuple(Gpu(f"0000:{0x40 + i:02x}:00.0", nodes.get(node, online)) for i, node in enumerate(self.gpus)),
        )

    def write(self, root):
        """Lays out the machine under `root`, and returns that path."""
        for files in (self._cpu_files, self._node_files, self._pci_files, self._proc_files):
            write_files(root, dict(files()))
        return Path(root)

    @cached_property
    def _ids(self):
        return list(self.node_ids or range(self.sockets * self.nodes))

    @cached_property
    def _present(self):
        """The place of every CPU, in kernel order."""
        per_socket = self.cores + self.efficient_cores
        places = [
            Place(
                socket=socket,
                node=self._ids[socket * self.nodes + core * self.nodes // per_socket],
                l3=socket * self.l3s + core * self.l3s // per_socket,
                core=socket * per_socket + core,
                thread=thread,
                efficient=core >= self.cores,
            )
            for socket in range(self.sockets)
            for core in range(per_socket)
            for thread in range(self.threads if core < self.cores else 1)
        ]
        order = {"split": lambda place: place.thread, "adjacent": lambda place: place.core}
        return sorted(places, key=order[self.siblings])

    @cached_property
    def _places(self):
        offline = cpulist.parse(self.offline)
        return {cpu: place for cpu, place in enumerate(self._present) if cpu not in offline}

    @cached_property
    def _memory(self):
        if isinstance(self.memory_mb, int):
            return dict.fromkeys(sorted(self._ids), self.memory_mb)
        return {node: self.memory_mb.get(node, 0) for node in sorted({*self._ids, *self.memory_mb})}

    def _groups(self, level):
        groups = {}
        for cpu, place in self._places.items():
            groups.setdefault(getattr(place, level), set()).add(cpu)
        return {key: frozenset(groups[key]) for key in sorted(groups)}

    def _distance(self, node, other):
        if node == other:
            return 10
        if not {node, other} <= set(self._ids):
            return 40
        return 12 if self._ids.index(node) // self.nodes == self._ids.index(other) // self.nodes else 21

    def _both(self, cpus, mask_file, list_file):
        """The two files in which the kernel shows a set."""
        bits = sum(1 << cpu for cpu in cpus)
        words = (f"{bits >> shift & 0xFFFFFFFF:08x}" for shift in reversed(range(0, len(self._present), 32)))
        return (mask_file, ",".join(words)), (list_file, cpulist.render(cpus))

    def _cpu_files(self):
        present = range(len(self._present))
        for name, cpus in {
            "possible": present,
            "present": present,
            "online": self._places,
            "offline": cpulist.parse(self.offline),
            "isolated": cpulist.parse(self.isolated),
        }.items():
            yield f"{CPU_DIR}/{name}", cpulist.render(cpus)
        yield f"{CPU_DIR}/kernel_max", 8191
        for cpu in present:
            yield f"{CPU_DIR}/cpu{cpu}/online", int(cpu in self._places)
        for pmu, cpus in zip(("cpu_core", "cpu_atom"), self.topology.kinds):
            yield f"sys/devices/{pmu}/cpus", cpulist.render(cpus)

        sockets, l3s, cores = map(self._groups, ("socket", "l3", "core"))
        for cpu, place in self._places.items():
            at = f"{CPU_DIR}/cpu{cpu}/topology"
            yield f"{at}/physical_package_id", place.socket
            yield f"{at}/core_id", self._core_id(place)
            for name in ("core_cpus", "thread_siblings"):
                yield from self._both(cores[place.core], f"{at}/{name}", f"{at}/{name}_list")
            for name in ("package_cpus", "core_siblings"):
                yield from self._both(sockets[place.socket], f"{at}/{name}", f"{at}/{name}_list")
            caches = [(1, "Data", "32K", cores[place.core]), (2, "Unified", "1024K", cores[place.core])]
            caches += [(3, "Unified", "32768K", l3s[place.l3])] if self.l3s else []
            for index, (level, kind, size, cpus) in enumerate(caches):
                at = f"{CPU_DIR}/cpu{cpu}/cache/index{index}"
                yield from {f"{at}/level": level, f"{at}/type": kind, f"{at}/size": size}.items()
                yield from self._both(cpus, f"{at}/shared_cpu_map", f"{at}/shared_cpu_list")

    def _node_files(self):
        for name in ("online", "possible"):
            yield f"{NODE_DIR}/{name}", cpulist.render(self._memory)
        yield f"{NODE_DIR}/has_cpu", cpulist.render(self.topology.nodes)
        yield f"{NODE_DIR}/has_memory", cpulist.render(node for node, size in self._memory.items() if size)
        for node, size in self._memory.items():
            at = f"{NODE_DIR}/node{node}"
            yield from self._both(self.topology.nodes.get(node, ()), f"{at}/cpumap", f"{at}/cpulist")
            yield f"{at}/meminfo", f"Node {node} MemTotal: {size * 1024:14} kB"
            yield f"{at}/distance", " ".join(map(str, self.topology.distances[node].values()))

    def _pci_files(self):
        for node, gpu in zip(self.gpus, self.topology.gpus):
            at = f"sys/bus/pci/devices/{gpu.pci_address}"
            yield from {f"{at}/class": "0x030200", f"{at}/vendor": "0x10de", f"{at}/device": "0x20b5"}.items()
            yield f"{at}/numa_node", node
            yield from self._both(gpu.local_cpus, f"{at}/local_cpus", f"{at}/local_cpulist")

    def _proc_files(self):
        yield "proc/cpuinfo", "\n".join(self._cpuinfo())
        yield "proc/meminfo", f"MemTotal: {sum(self._memory.values()) * 1024:14} kB"
        if self.allowed is not None:
            yield "proc/mounts", "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0"
            yield "proc/self/cgroup", "0::/node"
            yield "sys/fs/cgroup/cgroup.controllers", "cpuset"
            yield "sys/fs/cgroup/node/cpuset.cpus.effective", cpulist.render(cpulist.parse(self.allowed))

    def _cpuinfo(self):
        """HTCondor counts distinct pairs of physical id and core id, and only where it sees the flag `ht`."""
        sockets = self._groups("socket")
        for cpu, place in self._places.items():
            siblings = sockets[place.socket]
            fields = {
                "processor": cpu,
                "vendor_id": "GenuineIntel",
                "cpu family": 6,
                "model": 85,
                "model name": "Synthetic CPU",
                "cache size": "32768 KB",
                "physical id": place.socket,
                "siblings": len(siblings),
                "core id": self._core_id(place),
                "cpu cores": len({self._places[sibling].core for sibling in siblings}),
                "flags": "fpu cx8 cmov mmx fxsr sse sse2 ht syscall lm",
            }
            yield "".join(f"{key}\t: {value}\n" for key, value in fields.items())

    def _core_id(self, place):
        """As on real machines, it starts again in each socket."""
        return place.core % (self.cores + self.efficient_cores)


@dataclass(frozen=True)
class Capture:
    """A real machine's sys/ and proc/, with what hwloc reads from them."""

    name: str

    @cached_property
    def _record(self):
        return json.loads((CAPTURE_DIR / f"{self.name}.json").read_text())

    @property
    def expected(self):
        """The facts that no tool disputes."""
        known = self.topology.to_facts().keys() - {"source", *self._record["disputed"]}
        return {key: value for key, value in self._record.items() if key in known}

    @cached_property
    def topology(self):
        """The recorded CPU groups, without memory, kinds or GPUs."""
        return replace(Topology.from_facts(self._record), source="")

    def write(self, root):
        """Unpacks the machine under `root`, and returns that path."""
        Path(root).mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-xzf", CAPTURE_DIR / f"{self.name}.tar.gz", "-C", root], check=True)
        return Path(root)


def write_files(root, files):
    """Writes each value as one line, at its path under `root`."""
    for name, value in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{value}\n")


def _ordered(groups):
    return tuple(sorted(groups.values(), key=min))


BUILT = {
    machine.name: machine
    for machine in (
        Machine(name="one-cpu", cores=1, threads=1),
        Machine(name="desktop"),
        Machine(name="hybrid", cores=4, efficient_cores=8, siblings="adjacent"),
        Machine(name="two-socket", sockets=2, cores=8, gpus=(0, 1)),
        Machine(name="four-socket", sockets=4, cores=8),
        Machine(name="l3-over-two-nodes", sockets=2, nodes=2, cores=8),
        Machine(name="eight-l3s", sockets=2, l3s=8, cores=16),
        Machine(name="no-l3", sockets=2, l3s=0, cores=4, threads=4, siblings="adjacent"),
        Machine(name="restricted", sockets=2, offline="0,5", isolated="7,15", allowed="0-11"),
    )
}

# Empty where the captures are not beside the checkout.
CAPTURES = {path.stem: Capture(path.stem) for path in sorted(CAPTURE_DIR.glob("*.json"))}
