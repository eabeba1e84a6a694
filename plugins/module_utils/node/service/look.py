"""The periodic look at what really runs: jobs without a claim, and claims on CPUs that went offline."""

from __future__ import annotations

from ... import log
from ...condor import processes
from ...condor.processes import Process
from ...placement.request import Request
from ...topology.model import Cpus
from . import admission, enforcement
from .job import Job, SlotSizes
from .registry import ClaimRegistry

GRACE_SECONDS = 3  # a younger process may be a wrapper that has yet to ask


def find_unclaimed(registry: ClaimRegistry, startd: Process, sizes: SlotSizes) -> None:
    adoptable = []
    for starter in processes.starters(startd, besides={claim.starter for claim in registry}):
        launched = processes.launched_by(starter)
        uid = processes.real_uid(launched[0].pid) if launched else None
        if uid is None:
            continue
        job = Job.inspect(starter, launched[0], uid, startd, registry.policy)
        count = sizes.of(job, startd, registry.policy, registry.allocator.capacity)
        claim = admission.unpinned(job, count, "found", admission.excuse(registry, job))
        cpuset = job.cgroup.cpus if job.cgroup else frozenset()
        if held := cpuset or _narrow_mask(registry, job, claim.count):
            # Its claim was lost, or HTCondor pinned it. Either way, new jobs keep clear of it.
            admission.assign(registry, claim, registry.allocator.shares_on(held, claim.count))
            claim.cpus = sorted(held)
            claim.method, claim.reason = ("cpuset", "") if cpuset else ("mask", "it was found with this mask")
            if job.cgroup and cpuset:
                claim.cgroups, claim.memory_nodes = [job.cgroup.directory], job.cgroup.memory_nodes
        elif processes.age(job.process) < GRACE_SECONDS:
            continue
        elif not claim.reason:
            claim.reason = _why_not_adopted(registry, job)
            if not claim.reason:
                adoptable.append((claim, job))
                continue
        registry.record(claim)
        log.info(f"found {claim}")
    for claim, job in sorted(adoptable, key=lambda pair: -pair[0].count):
        claim.origin = "adopted"
        admission.pin(registry, claim, job, near=_near_memory(registry, job))
        enforcement.running_job(claim)


def replace_offline(registry: ClaimRegistry) -> None:
    """A job gets other CPUs for those that it lost, once some are free, or at once if it has none left."""
    allocator, topology = registry.allocator, registry.topology
    for claim in registry:
        if topology.online.issuperset(claim.cpus):
            continue
        kept = allocator.held(claim.starter)
        lost = len(claim.shares) - len(kept)
        if lost and allocator.capacity and (allocator.room >= lost or not kept):
            near = frozenset().union(*(topology.nodes[node] for node in topology.nodes_of(kept)))
            starter_mask = processes.affinity(claim.starter)
            admission.assign(registry, claim, tuple(sorted(kept + allocator.place(Request(lost, starter_mask, near)))))
            enforcement.running_job(claim)
            registry.record(claim)
            log.warning(f"{claim}, since a CPU of its own went offline")


def _narrow_mask(registry: ClaimRegistry, job: Job, count: int) -> Cpus:
    """The job's mask, if it is one that a claim of its size could have."""
    mask = processes.affinity(job.process.pid) or frozenset()
    fits = registry.allocator.cpus_of(registry.allocator.shares_on(mask, count)) >= mask & registry.cpus
    return mask if fits and mask != processes.affinity(job.starter.pid) else frozenset()


def _why_not_adopted(registry: ClaimRegistry, job: Job) -> str:
    if job.uid in processes.daemon_uids() or job.process.name == "docker":
        return "it runs in Docker or a VM"
    if not registry.policy.adopt:
        return "it started without the wrapper's claim"
    masks = set(map(processes.affinity, job.cgroup.threads if job.cgroup else processes.threads_below(job.starter)))
    return "" if masks <= {processes.affinity(job.starter.pid), None} else "it pins its own threads"


def _near_memory(registry: ClaimRegistry, job: Job) -> Cpus:
    """The CPUs of the node with most of its memory or, without a cgroup to tell, of the node where it last ran."""
    used = job.cgroup.memory_by_node if job.cgroup else {}
    nodes = [max(used, key=used.__getitem__)] if used else registry.topology.nodes_of([job.process.last_cpu])
    return frozenset().union(*(registry.topology.nodes.get(node, ()) for node in nodes))
