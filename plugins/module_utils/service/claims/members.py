"""Lists the processes and threads of a running job: those in its cgroups, or else those below its starter."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping

from ...condor import processes
from ...condor.processes import MAX_FAMILY
from ..cgroups import find_cgroup
from ..cgroups.cgroup_v2 import Cgroup
from .claim import Claim


def cgroups_of(claim: Claim) -> list[Cgroup]:
    return list(map(find_cgroup.at, claim.confinement.cgroups))


def processes_of(claim: Claim, limit: int = MAX_FAMILY) -> list[int]:
    """Returns the pids of the job's processes, up to `limit` of them."""
    if claim.confinement.cgroups:
        return [pid for cgroup in cgroups_of(claim) for pid in cgroup.processes][:limit]
    return list(processes.family_below(claim.starter, limit))[:limit]


def threads_of(claim: Claim, limit: int = MAX_FAMILY) -> list[int]:
    """Returns the ids of the job's threads, up to `limit` of them.

    If the job has more, each call returns a random part, so that no thread is left out for good.
    """
    groups = [cgroup.threads for cgroup in cgroups_of(claim)] or processes.family_below(claim.starter, limit).values()
    threads = [thread for group in groups for thread in group]
    start = random.randrange(len(threads)) if len(threads) > limit else 0
    return (threads[start:] + threads[:start])[:limit]


def cpu_seconds_of(claim: Claim, orphans: Mapping[int, int]) -> float:
    """Returns the CPU time that the job has used so far, including that of its processes that have ended.

    `orphans` gives the session of each process whose parent has ended. It matters only for a job without a cgroup.
    """
    if claim.confinement.cgroups:
        return sum(cgroup.cpu_seconds for cgroup in cgroups_of(claim))
    return processes.cpu_seconds_below(claim.pid, orphans)


def memory_by_node(claim: Claim) -> Counter[int]:
    """Returns the job's bytes of anonymous memory on each NUMA node. The result is empty if it has no cgroup."""
    return sum((Counter(cgroup.memory_by_node) for cgroup in cgroups_of(claim)), Counter())


def memory_bytes(claim: Claim) -> int:
    """Returns the anonymous memory that a move would have to copy. Without a cgroup, its processes are added up."""
    return sum(memory_by_node(claim).values()) or sum(map(processes.anonymous_bytes, processes_of(claim)))
