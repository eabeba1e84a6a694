"""Makes the kernel hold a job to its claim."""

from __future__ import annotations

import os
from contextlib import suppress

from ... import log
from ...condor import processes
from . import memory_binding
from .cgroup import Cgroup
from .claims import Claim
from .job import Job
from .registry import ClaimRegistry


def by_cgroup(registry: ClaimRegistry, claim: Claim, job: Job) -> bool:
    """Whether the job's cgroup now has the claim's cpuset. A claim that got none says why."""
    why = job.why_no_cgroup
    if job.cgroup:
        try:
            job.cgroup.confine(claim.cpus)
            claim.cgroups = sorted({*claim.cgroups, job.cgroup.directory})
            _limit(registry, claim, job.cgroup)
            return True
        except OSError as error:
            why = f"the cpuset cannot be written: {error.strerror}"
    if not claim.cgroups:
        claim.method, claim.reason, claim.memory_nodes = "mask", why, []
    return False


def running_job(claim: Claim) -> None:
    """Put a job that is under way on its claim's CPUs."""
    for directory in claim.cgroups:
        with suppress(OSError):  # a login's cgroup goes when it ends
            Cgroup(directory).confine(claim.cpus)
    starter = processes.read(claim.starter)
    if claim.method == "mask" and starter:
        for thread in processes.threads_below(starter):
            with suppress(OSError):
                os.sched_setaffinity(thread, claim.cpus)


def unbind_squeezed(registry: ClaimRegistry) -> None:
    """A bound job is killed when its nodes run out, so it is set free before they can."""
    for claim in memory_binding.squeezed(list(registry), registry.topology):
        for directory in claim.cgroups:
            with suppress(OSError):
                Cgroup(directory).bind(node for node, size in registry.topology.memory_mb.items() if size)
        log.info(f"{claim}; its memory is no longer bound, since its nodes are promised to others too")
        claim.memory_nodes = []
        registry.record(claim)


def _limit(registry: ClaimRegistry, claim: Claim, cgroup: Cgroup) -> None:
    try:
        if claim.memory_nodes:
            cgroup.bind(claim.memory_nodes)
        if registry.policy.cpu_quota:
            threads = sum(len(registry.allocator.cpus_of([share])) for share in claim.shares)
            cgroup.cap(threads / registry.policy.oversubscription)
    except OSError as error:
        log.warning(f"{claim}; its quota or memory binding cannot be set: {error}")
