"""Measures what each job uses and waits for. That takes half a second, so it is done outside the service's process.

It reads only counters that the kernel keeps anyway. Reading a process's numa_maps would stall the job.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ... import kernel
from ...condor import processes
from ...topology.model import Topology
from ..cgroups import find_cgroup
from ..support.status import JobStatus, NodeStatus, Usage

SECONDS = 0.5


class _Sample(NamedTuple):
    """A _Sample holds the CPU counters of one job at one moment."""

    time: float
    threads: dict[int, tuple[int, int]]  # nanoseconds run and waited
    cgroup_seconds: float


def measured(node: NodeStatus) -> NodeStatus:
    """Samples the jobs for half a second, and returns the status with each job's `usage`.

    The usage is None if the job has no process, or if this account may not see it.
    """
    before = list(map(_sample, node.jobs))
    time.sleep(SECONDS if node.jobs else 0)
    jobs = [
        replace(job, usage=first and _usage_since(first, job, node.topology)) for job, first in zip(node.jobs, before)
    ]
    return replace(node, jobs=jobs, is_measured=True)


def _sample(job: JobStatus) -> _Sample | None:
    """Returns the job's present counters, or None if none of its threads can be read."""
    own = list(map(find_cgroup.at, job.cgroups))
    with suppress(OSError):
        groups = [each.threads for each in own] or processes.family_below(job.starter).values()
        counters = {thread: kernel.read(f"/proc/{thread}/schedstat").split() for group in groups for thread in group}
        if threads := {thread: (int(words[0]), int(words[1])) for thread, words in counters.items() if words}:
            return _Sample(time.monotonic(), threads, sum(each.cpu_seconds for each in own))
    return None


def _usage_since(first: _Sample, job: JobStatus, topology: Topology) -> Usage | None:
    """Returns the job's usage since the sample `first`, or None if the job can no longer be read.

    The cgroup's CPU time is used if it is larger, since it also counts processes that have ended meanwhile.
    """
    if not (last := _sample(job)):
        return None
    ran, waited = (
        sum(max(now[index] - first.threads.get(thread, (0, 0))[index], 0) for thread, now in last.threads.items()) / 1e9
        for index in (0, 1)
    )
    seconds = last.time - first.time
    used = max(ran, last.cgroup_seconds - first.cgroup_seconds) / seconds
    with suppress(OSError):
        runnable = sum(map(processes.is_runnable, last.threads))
        remote_memory = _remote_memory(job, topology)
        return Usage(
            round(used, 2), round(waited / seconds, 2), runnable, remote_memory, _count_stray_threads(job, last)
        )
    return None


def _count_stray_threads(job: JobStatus, sample: _Sample) -> int:
    """Returns the number of the job's threads that may run outside its own and its borrowed CPUs."""
    given = {*job.cpus, *job.borrowed_cpus}
    return sum(not kernel.affinity(thread) <= given for thread in sample.threads) if given else 0


def _remote_memory(job: JobStatus, topology: Topology) -> float | None:
    """Returns the fraction of the job's anonymous memory that is outside its NUMA nodes.

    That is 0 on a machine with one NUMA node. Elsewhere it is None if no cgroup shows any memory of the job's.
    """
    if len(topology.nodes) == 1:
        return 0.0
    sizes = [pair for own in map(find_cgroup.at, job.cgroups) for pair in own.memory_by_node.items()]
    total = sum(size for _, size in sizes)
    return round(sum(size for node, size in sizes if node not in job.numa_nodes) / total, 2) if total else None
