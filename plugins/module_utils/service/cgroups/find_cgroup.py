"""Finds a job's cgroup, under either version of cgroups."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import islice

from ... import kernel
from ...condor import processes
from .cgroup_v1 import CPUSETS, CgroupV1
from .cgroup_v2 import ROOT, Cgroup

MAX_SEARCHED = 4096  # cgroups


def at(directory: str) -> Cgroup:
    """Returns the cgroup in this directory, as the class for its version of cgroups."""
    return CgroupV1(directory) if directory.startswith(f"{CPUSETS}/") else Cgroup(directory)


def of_process(pid: int, starter: int, execute_dirs: Iterable[str]) -> Cgroup:
    """Returns the cgroup of the job that `pid` belongs to. Raises NoCgroup if the job has none of its own."""
    if _is_v2():
        return Cgroup.of_job(processes.cgroup_of(pid), processes.cgroup_of(starter), execute_dirs)
    return CgroupV1.of_process(pid, starter, execute_dirs)


def of_containers(ids: Collection[str]) -> dict[str, Cgroup]:
    """Returns the cgroup of each of these containers that has one, by the container's id.

    Docker names a container's cgroup after its id, wherever it is told to put it. Trees that users own are not
    searched.
    """
    found: dict[str, Cgroup] = {}
    directories = [ROOT if _is_v2() else CPUSETS]
    for directory in islice(directories, MAX_SEARCHED):
        if len(found) == len(ids):
            break
        for child in kernel.folders(directory):
            # Podman's monitor, conmon, has a cgroup with the container's id too.
            if id := next((id for id in ids if id in child and "conmon" not in child), None):
                found[id] = at(child)
            elif kernel.owner(child) == 0:
                directories.append(child)
    return found


def _is_v2() -> bool:
    return kernel.exists(f"{ROOT}/cgroup.controllers")
