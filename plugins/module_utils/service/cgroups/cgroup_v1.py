"""A job's cpuset under cgroup v1, where each controller has a tree of its own.

HTCondor leaves the cpuset tree alone. So we make the job a cgroup there, under the name that it has in the other trees.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ... import cpulist, kernel
from ...condor import processes
from ...topology.model import Cpus
from .cgroup_v2 import QUOTA_PERIOD_US, ROOT, Cgroup, NoCgroup, own_depth

CPUSETS = f"{ROOT}/cpuset"


class CgroupV1(Cgroup):
    @classmethod
    def of_process(cls, pid: int, starter: int, execute_dirs: Iterable[str]) -> CgroupV1:
        if not kernel.exists(f"{CPUSETS}/cpuset.cpus"):
            raise NoCgroup("the node uses cgroup v1, and has no cpuset controller")
        job_path, starter_path = (processes.cgroup_of(each, "memory") for each in (pid, starter))
        return cls(CPUSETS + "/".join(job_path.split("/")[: own_depth(job_path, starter_path, execute_dirs)]))

    @property
    def weight(self) -> int:
        shares = self._beside("cpu", "cpu.shares")
        return int(kernel.read(shares) or 0) if kernel.owner(shares) == 0 else 0

    @property
    def cpus(self) -> Cpus:
        """Empty while it holds no process, since an earlier job may have left it behind."""
        return super().cpus if kernel.read(f"{self.directory}/tasks", 1) else frozenset()

    @property
    def memory_nodes(self) -> list[int]:
        nodes = super().memory_nodes
        return [] if nodes == Cgroup(CPUSETS).memory_nodes else nodes

    @property
    def cpu_seconds(self) -> float:
        return int(kernel.read(self._beside("cpuacct", "cpuacct.usage")) or 0) / 1e9

    @property
    def quota_us(self) -> int:
        return max(int(kernel.read(self._beside("cpu", "cpu.cfs_quota_us")) or 0), 0)

    @property
    def memory_by_node(self) -> dict[int, int]:
        stat = kernel.read(self._beside("memory", "memory.numa_stat"))
        line = re.search(r"^hierarchical_anon=(.*)", stat, re.MULTILINE)
        pages = re.findall(r"N(\d+)=(\d+)", line[1] if line else "")
        return {int(node): int(count) * os.sysconf("SC_PAGE_SIZE") for node, count in pages}

    def receive(self, first: int) -> None:
        """It starts with all CPUs, and with the memory nodes that the job has."""
        if not self.cpus:
            nodes = Cgroup(CPUSETS + processes.cgroup_of(first, "cpuset")).memory_nodes
            self._make()
            self.bind(nodes)
        for pid in {first, *self.processes}:
            self.take_in(pid, first)

    def discard(self) -> None:
        with suppress(OSError):  # the slot's next job is in it already
            os.rmdir(self.directory)

    def take_in(self, pid: int, beside: int) -> None:
        with suppress(ProcessLookupError):
            self._write("cgroup.procs", str(pid))

    def confine(self, cpus: Iterable[int]) -> None:
        """Here a cpuset cannot name a CPU that is offline, and those above it forget such a CPU."""
        parent = CgroupV1(os.path.dirname(self.directory))
        if not cpulist.parse(parent._words("cpuset.cpus")).issuperset(cpus := frozenset(cpus)):
            parent._make()
        super().confine(cpus & cpulist.parse(parent._words("cpuset.cpus")))

    def cap(self, quota_us: int) -> None:
        kernel.write(self._beside("cpu", "cpu.cfs_period_us"), str(QUOTA_PERIOD_US))
        kernel.write(self._beside("cpu", "cpu.cfs_quota_us"), str(quota_us))

    def enable_cpuset(self, starter_path: str, root: str = ROOT) -> None:
        """Every cgroup of this tree has it."""

    def _members(self, listing: str) -> Iterator[int]:
        """By HTCondor's own cgroup, which has them before ours does."""
        return Cgroup(self._beside("memory", "."))._members(listing.replace("cgroup.threads", "tasks"))

    def _make(self) -> None:
        """A new cpuset is empty, and can hold no more than its parent. So each level is given all that there is."""
        if self.directory == CPUSETS:
            return
        parent = CgroupV1(os.path.dirname(self.directory))
        parent._make()
        os.makedirs(self.directory, exist_ok=True)
        os.chmod(self.directory, 0o755)  # the service's umask would hide the cpuset from the job
        for name in ("cpuset.cpus", "cpuset.mems"):
            self._write(name, cpulist.render(cpulist.parse(parent._words(name))))

    def _beside(self, controller: str, name: str) -> str:
        return f"{ROOT}/{controller}{self.directory.removeprefix(CPUSETS)}/{name}"
