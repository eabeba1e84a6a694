"""Manages a job's cpuset under cgroup v1, where each controller has a tree of its own.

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
    """A CgroupV1 is a job's cgroup in the cpuset tree. It also reaches the job's cgroups in the other trees."""

    @classmethod
    def of_process(cls, pid: int, starter: int, execute_dirs: Iterable[str]) -> CgroupV1:
        """Returns the cpuset cgroup for the job of this process, which need not exist yet.

        Raises NoCgroup if the job can have none.
        """
        if not kernel.exists(f"{CPUSETS}/cpuset.cpus"):
            raise NoCgroup("the node uses cgroup v1, and has no cpuset controller")
        job_path, starter_path = (processes.cgroup_of(each, "memory") for each in (pid, starter))
        return cls(CPUSETS + "/".join(job_path.split("/")[: own_depth(job_path, starter_path, execute_dirs)]))

    @property
    def weight(self) -> int:
        """Returns HTCondor's cpu.shares for the job, or 0 if the job could have written that file."""
        shares = self._path_under("cpu", "cpu.shares")
        return int(kernel.read(shares) or 0) if kernel.owner(shares) == 0 else 0

    @property
    def cpus(self) -> Cpus:
        """Returns the cpuset's CPUs, or none while it holds no process, since it may be left from an earlier job."""
        return super().cpus if kernel.read(f"{self.directory}/tasks", 1) else frozenset()

    @property
    def memory_nodes(self) -> list[int]:
        """Returns the NUMA nodes that the job's memory is bound to, or an empty list if it may use them all."""
        nodes = super().memory_nodes
        return [] if nodes == Cgroup(CPUSETS).memory_nodes else nodes

    @property
    def cpu_seconds(self) -> float:
        return int(kernel.read(self._path_under("cpuacct", "cpuacct.usage")) or 0) / 1e9

    @property
    def quota_us(self) -> int:
        return max(int(kernel.read(self._path_under("cpu", "cpu.cfs_quota_us")) or 0), 0)

    @property
    def memory_by_node(self) -> dict[int, int]:
        stat = kernel.read(self._path_under("memory", "memory.numa_stat"))
        line = re.search(r"^hierarchical_anon=(.*)", stat, re.MULTILINE)
        pages = re.findall(r"N(\d+)=(\d+)", line[1] if line else "")
        return {int(node): int(count) * os.sysconf("SC_PAGE_SIZE") for node, count in pages}

    def attach_job(self, first_pid: int) -> None:
        """Moves the job with this first process into the cpuset, and creates the cpuset if it is not in use.

        A new cpuset starts with all CPUs, and with the memory nodes that the job has already.
        """
        if not self.cpus:
            nodes = Cgroup(CPUSETS + processes.cgroup_of(first_pid, "cpuset")).memory_nodes
            self._create_with_ancestors()
            self.set_memory_nodes(nodes)
        for pid in {first_pid, *self.processes}:
            self.attach_process(pid, first_pid)

    def remove(self) -> None:
        """Removes the cpuset after its job has ended."""
        with suppress(OSError):  # The slot's next job may be in it already.
            os.rmdir(self.directory)

    def attach_process(self, pid: int, beside: int) -> None:
        """Moves `pid` into the cpuset, unless the process has ended. `beside` matters only under cgroup v2."""
        with suppress(ProcessLookupError):
            self._write("cgroup.procs", str(pid))

    def set_cpus(self, cpus: Iterable[int]) -> None:
        """Limits the job to those of these CPUs that are online.

        Under cgroup v1 a cpuset cannot name a CPU that is offline, and its ancestors forget such a CPU. So if the
        parent lacks one of these CPUs, the ancestors are first given all the online CPUs again.
        """
        parent = CgroupV1(os.path.dirname(self.directory))
        if not cpulist.parse(parent._read_words("cpuset.cpus")).issuperset(cpus := frozenset(cpus)):
            parent._create_with_ancestors()
        super().set_cpus(cpus & cpulist.parse(parent._read_words("cpuset.cpus")))

    def set_quota(self, quota_us: int) -> None:
        kernel.write(self._path_under("cpu", "cpu.cfs_period_us"), str(QUOTA_PERIOD_US))
        kernel.write(self._path_under("cpu", "cpu.cfs_quota_us"), str(quota_us))

    def enable_cpuset(self, starter_path: str, root: str = ROOT) -> None:
        """Does nothing, since every cgroup of this tree has the cpuset controller."""

    def _members(self, listing: str) -> Iterator[int]:
        """Yields the job's process or thread ids from HTCondor's memory cgroup.

        That cgroup holds the job from its start, whereas our cpuset holds only what we have moved there.
        """
        return Cgroup(self._path_under("memory", "."))._members(listing.replace("cgroup.threads", "tasks"))

    def _create_with_ancestors(self) -> None:
        """Creates this cpuset and its ancestors, and gives each all the CPUs and memory nodes of its parent.

        A new cpuset is empty, and can hold no more than its parent.
        """
        if self.directory == CPUSETS:
            return
        parent = CgroupV1(os.path.dirname(self.directory))
        parent._create_with_ancestors()
        os.makedirs(self.directory, exist_ok=True)
        os.chmod(self.directory, 0o755)  # The service's umask would hide the cpuset from the job.
        for name in ("cpuset.cpus", "cpuset.mems"):
            self._write(name, cpulist.render(cpulist.parse(parent._read_words(name))))

    def _path_under(self, controller: str, name: str) -> str:
        """Returns the path of the file `name` in the job's cgroup under another controller."""
        return f"{ROOT}/{controller}{self.directory.removeprefix(CPUSETS)}/{name}"
