"""Finds a job's own cgroup under cgroup v2, checks that no one else is in it, and confines the job with it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ... import cpulist, kernel
from ...condor.processes import MAX_FAMILY, cgroup_of
from ...topology.model import Cpus

ROOT = "/sys/fs/cgroup"
QUOTA_PERIOD_US = 100_000
MAX_CHECKED = 64  # processes that `require_exclusive` examines
MAX_CHILDREN = 1024  # cgroups below a job's
MAX_LISTING = 1 << 20  # bytes read from one cgroup's list of threads or processes


class NoCgroup(Exception):
    """A job cannot be given a cpuset, and the message says why."""


def own_depth(job_path: str, starter_path: str, execute_dirs: Iterable[str]) -> int:
    """Returns how many parts of `job_path.split("/")` make up the path of the job's own cgroup.

    That is the topmost cgroup which is named after EXECUTE and does not hold the starter. With EXECUTE = /scratch, the
    result for "/htcondor/_scratch_slot1/sub" is 3, since the empty first part counts. Raises NoCgroup if there is no
    such cgroup.
    """
    names, starter_names = job_path.split("/"), starter_path.split("/")
    marks = [directory.replace("/", "_") for directory in execute_dirs]
    for depth, name in enumerate(names, 1):
        if any(mark in name for mark in marks) and starter_names[:depth] != names[:depth]:
            return depth
    raise NoCgroup("HTCondor gave the job no cgroup of its own")


def _lowest_systemd_slice(path: str) -> str:
    """Returns the path of the lowest of systemd's slices in a cgroup path, or "" if there is none.

    Each of systemd's slices bears its parent's name, as in a.slice/a-b.slice. HTCondor's own slices do not, and where
    systemd lacks DelegateSubgroup they lie directly in system.slice.
    """
    found = prefix = ""
    for name in path.split("/")[1:]:
        if not (name.startswith(prefix) and name.endswith(".slice")):
            break
        found, prefix = f"{found}/{name}", name.removesuffix(".slice") + "-"
    return found


@dataclass(frozen=True)
class Cgroup:
    """A Cgroup is a job's cgroup under cgroup v2. The subclass in cgroup_v1.py overrides what differs under v1."""

    directory: str

    @classmethod
    def of_job(cls, job_path: str, starter_path: str, execute_dirs: Iterable[str], root: str = ROOT) -> Cgroup:
        """Returns the cgroup that has HTCondor's limits for the job, with the cpuset controller enabled.

        The cgroups below it belong to the job. Raises NoCgroup if the job cannot be given a cpuset.
        """
        names, depth = job_path.split("/"), own_depth(job_path, starter_path, execute_dirs)
        # Newer HTCondor runs logins in NAME/sshd.slice, beside NAME.slice, and never removes NAME itself.
        if names[depth : depth + 1] == ["sshd.slice"] and kernel.exists(f"{root}{'/'.join(names[:depth])}.slice"):
            depth += 1
        cgroup = cls(root + "/".join(names[:depth]))
        if "memory" not in cgroup._read_words("cgroup.controllers"):
            raise NoCgroup("no cgroup controllers are delegated to HTCondor")
        cgroup.enable_cpuset(starter_path, root)
        return cgroup

    def require_exclusive(self, belongs_elsewhere: Callable[[int], bool]) -> None:
        """Raises NoCgroup if one of the cgroup's first MAX_CHECKED processes does not belong to the job."""
        if any(map(belongs_elsewhere, islice(self._members("cgroup.procs"), MAX_CHECKED))):
            raise NoCgroup("the job's cgroup holds other processes too")

    @property
    def exists(self) -> bool:
        return kernel.exists(self.directory)

    @property
    def processes(self) -> list[int]:
        return list(islice(self._members("cgroup.procs"), MAX_FAMILY))

    @property
    def threads(self) -> list[int]:
        return list(islice(self._members("cgroup.threads"), MAX_LISTING // 8))

    @property
    def weight(self) -> int:
        """Returns HTCondor's cpu.weight, which is 100 for each slot CPU, or 0 if the job could have written it."""
        words = self._read_words("cpu.weight")
        return int(words[0]) if words and kernel.owner(f"{self.directory}/cpu.weight") == 0 else 0

    @property
    def cpus(self) -> Cpus:
        """Returns the CPUs of the cpuset, which are none until the job is confined."""
        return cpulist.parse(self._read_words("cpuset.cpus"))

    @property
    def memory_nodes(self) -> list[int]:
        """Returns the NUMA nodes that the job's memory is bound to, or an empty list if it is not bound."""
        return sorted(cpulist.parse(self._read_words("cpuset.mems")))

    @property
    def cpu_seconds(self) -> float:
        """Returns the CPU time that the job has used so far, including that of its processes that have ended."""
        return int(kernel.read(f"{self.directory}/cpu.stat").partition("\n")[0].removeprefix("usage_usec") or 0) / 1e6

    @property
    def quota_us(self) -> int:
        """Returns the microseconds of CPU time that the job may use in each period, or 0 if there is no limit."""
        quota = "".join(self._read_words("cpu.max")[:1])
        return int(quota) if quota.isdigit() else 0

    @property
    def memory_by_node(self) -> dict[int, int]:
        """Returns the job's bytes of anonymous memory on each NUMA node."""
        line = re.search(r"^anon (.*)", kernel.read(f"{self.directory}/memory.numa_stat"), re.MULTILINE)
        return {int(node): int(size) for node, size in re.findall(r"N(\d+)=(\d+)", line[1] if line else "")}

    def attach_job(self, first_pid: int) -> None:
        """Makes sure that the cgroup holds the job with this first process. Under cgroup v2, HTCondor has done so."""

    def remove(self) -> None:
        """Removes the cgroup after its job has ended. Under cgroup v2, HTCondor does that itself."""

    def attach_process(self, pid: int, beside: int) -> None:
        """Moves `pid` into the same cgroup as `beside`, which is the pid of one of the job's processes.

        That may be a cgroup below this one, since only the lowest cgroups can hold processes. If `beside` is neither in
        this cgroup nor below it, nothing is moved.
        """
        lowest = f"{ROOT}{cgroup_of(beside)}"
        if f"{lowest}/".startswith(f"{self.directory}/"):
            kernel.write(f"{lowest}/cgroup.procs", str(pid))

    def set_cpus(self, cpus: Iterable[int]) -> None:
        """Limits the job to these CPUs by writing its cpuset."""
        self._write("cpuset.cpus", cpulist.render(cpus))
        # Since HTCondor 24.8 the job runs in a scope below this slice, and hwloc looks for a cpuset only there.
        # A slice that hands down the memory controller holds no process itself, so it can hand down this one too.
        handed_down = self._read_words("cgroup.subtree_control") if self.directory.endswith(".slice") else []
        if "memory" in handed_down and "cpuset" not in handed_down:
            with suppress(OSError):  # The job is confined all the same.
                self._write("cgroup.subtree_control", "+cpuset")

    def set_memory_nodes(self, nodes: Iterable[int]) -> None:
        """Binds the job's memory to these NUMA nodes."""
        self._write("cpuset.mems", cpulist.render(nodes))

    def set_quota(self, quota_us: int) -> None:
        """Limits the job to this many microseconds of CPU time in each period."""
        self._write("cpu.max", f"{quota_us} {QUOTA_PERIOD_US}")

    def enable_cpuset(self, starter_path: str, root: str = ROOT) -> None:
        """Enables the cpuset controller in each of HTCondor's cgroups above this one, or raises NoCgroup.

        The slices above HTCondor's service belong to systemd, and are left alone.
        """
        if "cpuset" in self._read_words("cgroup.controllers"):
            return
        parent = Cgroup(os.path.dirname(self.directory))
        if f"{root}{_lowest_systemd_slice(starter_path)}/".startswith(f"{parent.directory}/"):
            raise NoCgroup("the cpuset controller is not delegated to HTCondor")
        parent.enable_cpuset(starter_path, root)
        try:
            parent._write("cgroup.subtree_control", "+cpuset")
        except OSError as error:
            raise NoCgroup(f"the cpuset controller cannot be enabled: {error.strerror}") from None

    def _members(self, listing: str) -> Iterator[int]:
        """Yields the ids that the file `listing` has in this cgroup, and in those that the job has made below it."""
        directories = [self.directory]
        for directory in islice(directories, MAX_CHILDREN):
            yield from map(int, kernel.read(f"{directory}/{listing}", MAX_LISTING).split())
            directories += kernel.folders(directory)

    def _read_words(self, name: str) -> list[str]:
        return kernel.read(f"{self.directory}/{name}").split()

    def _write(self, name: str, value: str) -> None:
        kernel.write(f"{self.directory}/{name}", value)
