"""Finds the jobs that run without a claim, and lists, books or adopts them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

from .... import kernel, log
from ....condor import processes
from ....condor.processes import Process
from ....topology.model import Cpus
from ...reasons import Reason
from ..claims import admission, rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement
from ..errands import NotYet
from ..publish import history
from .job import Job
from .slot_sizes import SlotSizes

GRACE_SECONDS = 3  # a younger process may be a wrapper that has yet to ask
NEW_SECONDS = 15  # an older one began before the service did, or has been found before


def find_unclaimed(registry: ClaimRegistry, startds: Sequence[Process], sizes: SlotSizes) -> None:
    claimed, adoptable = {claim.starter for claim in registry}, []
    for starter in (starter for startd in startds for starter in processes.starters(startd, besides=claimed)):
        with log.surviving(f"the job of starter {starter.pid}"), suppress(NotYet):
            launched = processes.launched_by(starter)
            uid = processes.real_uid(launched[0].pid) if launched else None
            if uid is None:
                continue
            job = Job.inspect(starter, launched[0], uid, registry.policy)
            size = sizes.of(job, startds[0], registry.policy, registry.allocator.capacity)
            claim = admission.unpinned(registry, job, size, "found")
            if not _book_where_it_is(registry, claim, job):
                if processes.age(job.process) < GRACE_SECONDS:
                    continue
                why = None if claim.reason else _why_not_adopted(registry, job)
                claim.leave_unpinned(why)
                if why in (Reason.NO_CLAIM, Reason.OUT_OF_REACH) and processes.age(job.process) < NEW_SECONDS:
                    registry.counters.failed_claims["never_asked"] += 1
                if not claim.reason:
                    adoptable.append((claim, job))
                    continue
                claim.for_history = history.attributes(registry, claim, job)
            registry.record(claim)
            log.info(f"found {claim}")
    for claim, job in sorted(adoptable, key=lambda pair: -pair[0].count):
        with log.surviving(claim):
            claim.origin = "adopted"
            admission.pin(registry, claim, job, near=_near_memory(registry, job))
            enforcement.enforce(registry, claim)


def _book_where_it_is(registry: ClaimRegistry, claim: Claim, job: Job) -> bool:
    """Whether it is pinned already. Its claim was lost, or HTCondor pinned it; either way, new jobs keep clear."""
    cpuset = job.cgroup.cpus if job.cgroup else frozenset()
    held = cpuset or _narrow_mask(registry, job, claim.count)
    if held:
        claim.shares, claim.cpus = list(registry.allocator.shares_on(held, claim.count)), sorted(held)
        if cpuset and claim.shares:  # what it has beyond its shares was a loan
            claim.cpus = sorted(held & registry.allocator.cpus_of(claim.shares))
        claim.method, claim.reason = ("cpuset", "") if cpuset else ("mask", "it was found with this mask")
    if job.cgroup and cpuset:
        claim.cgroups, claim.memory_nodes = [job.cgroup.directory], job.cgroup.memory_nodes
    return bool(held)


def _narrow_mask(registry: ClaimRegistry, job: Job, count: int) -> Cpus:
    """The job's mask, if it is one that a claim of its size could have."""
    mask = kernel.affinity(job.process.pid)
    fits = registry.allocator.cpus_of(registry.allocator.shares_on(mask, count)) >= mask & registry.cpus
    return mask if fits and mask != kernel.affinity(job.starter.pid) else frozenset()


def _why_not_adopted(registry: ClaimRegistry, job: Job) -> Reason | None:
    if job.uid in processes.daemon_uids() or job.process.name == "docker":
        return Reason.OUT_OF_REACH
    if not registry.policy.adopt:
        return Reason.NO_CLAIM
    threads = job.cgroup.threads if job.cgroup else chain(*processes.family_below(job.starter.pid).values())
    return Reason.PINS_ITSELF if rights.pins_itself(threads, kernel.affinity(job.starter.pid)) else None


def _near_memory(registry: ClaimRegistry, job: Job) -> Cpus:
    """The CPUs of the node with most of its memory or, without a cgroup to tell, of the node where it last ran."""
    used = job.cgroup.memory_by_node if job.cgroup else {}
    nodes = [max(used, key=used.__getitem__)] if used else registry.topology.nodes_of([job.process.last_cpu])
    return registry.node_cpus(nodes)
