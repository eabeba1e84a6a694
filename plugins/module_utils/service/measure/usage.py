"""What each job uses and waits for. It takes half a second, so it is measured outside the service's own process.

It reads only counters that the kernel keeps anyway. A process's numa_maps would stall the job.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from ... import kernel
from ...condor import processes
from ..cgroups import find_cgroup

SECONDS = 0.5
WAITING = 0.25  # a job that waits this much for each of its CPUs is held back

Job = dict[str, Any]  # of a snapshot


class _Sample(NamedTuple):
    time: float
    threads: dict[int, tuple[int, int]]  # nanoseconds run and waited
    cgroup_seconds: float


def add_to(snapshot: dict[str, Any]) -> None:
    """Gives each job a `usage`, which is None where this account may not see the job."""
    jobs = snapshot["jobs"]
    before = list(map(_sample, jobs))
    time.sleep(SECONDS if jobs else 0)
    for job, first in zip(jobs, before):
        job["usage"] = None
        if first and (last := _sample(job)):
            with suppress(OSError):
                remote, strays = _remote_memory(job, snapshot["topology"]), _strays(job, last)
                job["usage"] = _between(first, last) | {"remote_memory": remote, "strays": strays}


def is_waiting(job: Mapping[str, Any]) -> bool:
    return bool(job.get("usage") and job["usage"]["waiting"] >= WAITING * size_of(job))


def size_of(job: Mapping[str, Any]) -> int:
    """The CPUs that it can count on, which for a job that shares a NUMA node are not all that it runs on."""
    return max(min(len(job["cpus"]), job["slot_cpus"]) if job.get("confine") == "numa_node" else len(job["cpus"]), 1)


def _sample(job: Job) -> _Sample | None:
    own = list(map(find_cgroup.at, job.get("cgroups", ())))
    with suppress(OSError):
        groups = [each.threads for each in own] or processes.family_below(job["starter"]).values()
        counters = {thread: kernel.read(f"/proc/{thread}/schedstat").split() for group in groups for thread in group}
        if threads := {thread: (int(words[0]), int(words[1])) for thread, words in counters.items() if words}:
            return _Sample(time.monotonic(), threads, sum(each.cpu_seconds for each in own))
    return None


def _between(first: _Sample, last: _Sample) -> dict[str, Any]:
    """In CPUs: four threads on one CPU use 1 and wait 3. The cgroup also counts processes that have ended meanwhile."""
    ran, waited = (
        sum(max(now[index] - first.threads.get(thread, (0, 0))[index], 0) for thread, now in last.threads.items()) / 1e9
        for index in (0, 1)
    )
    seconds = last.time - first.time
    return {
        "used": round(max(ran, last.cgroup_seconds - first.cgroup_seconds) / seconds, 2),
        "waiting": round(waited / seconds, 2),
        "runnable": sum(map(processes.is_runnable, last.threads)),
    }


def _strays(job: Job, sample: _Sample) -> int:
    """Its threads that may run outside its CPUs."""
    given = {*job["cpus"], *job.get("borrowed_cpus", ())}
    return sum(not kernel.affinity(thread) <= given for thread in sample.threads) if given else 0


def _remote_memory(job: Job, topology: dict[str, Any]) -> float | None:
    """The share of its anonymous memory outside the nodes of its CPUs. Only a cgroup can tell."""
    if topology["numa_nodes"] == 1:
        return 0.0
    sizes = [pair for own in map(find_cgroup.at, job.get("cgroups", ())) for pair in own.memory_by_node.items()]
    total = sum(size for _, size in sizes)
    return round(sum(size for node, size in sizes if node not in job["numa_nodes"]) / total, 2) if total else None
