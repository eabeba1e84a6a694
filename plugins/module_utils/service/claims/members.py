"""The processes and threads of a running job: those of its cgroups, or else those below its starter."""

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
    if claim.confinement.cgroups:
        return [pid for own in cgroups_of(claim) for pid in own.processes][:limit]
    return list(processes.family_below(claim.starter, limit))[:limit]


def threads_of(claim: Claim, limit: int = MAX_FAMILY) -> list[int]:
    """Of a job that has more, each call gives another part, so that none is left out for good."""
    groups = [own.threads for own in cgroups_of(claim)] or processes.family_below(claim.starter, limit).values()
    threads = [thread for group in groups for thread in group]
    start = random.randrange(len(threads)) if len(threads) > limit else 0
    return (threads[start:] + threads[:start])[:limit]


def cpu_seconds_of(claim: Claim, orphans: Mapping[int, int]) -> float:
    """Used so far, by its ended processes too."""
    if claim.confinement.cgroups:
        return sum(own.cpu_seconds for own in cgroups_of(claim))
    return processes.cpu_seconds_below(claim.pid, orphans)


def memory_by_node(claim: Claim) -> Counter[int]:
    """Bytes of anonymous memory. Only a cgroup can tell."""
    return sum((Counter(own.memory_by_node) for own in cgroups_of(claim)), Counter())


def memory_bytes(claim: Claim) -> int:
    """Returns the anonymous memory that a move would have to copy. Without a cgroup, its processes are added up."""
    return sum(memory_by_node(claim).values()) or sum(map(processes.anonymous_bytes, processes_of(claim)))
