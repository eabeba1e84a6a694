"""Makes the claim of a new job, and gives the job its CPUs.

A claim is the service's record of one job and its CPUs. claims/claim.py defines it, and explains the terms share, unit,
home and fence.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ... import kernel, log
from ...placement.assignment import assign
from ...placement.preferences import Preferences
from ...topology.model import Cpus
from ..cgroups.cgroup_v2 import QUOTA_PERIOD_US, Cgroup
from ..claims import memory_binding, rights
from ..claims.claim import Claim, Identity, Origin, OwnCpus, SharedHome
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement
from ..jobs import gpus
from ..jobs.job import Job
from ..jobs.slot_sizes import UNKNOWN
from ..support.reasons import Reason
from . import moves


def unpinned_claim(registry: ClaimRegistry, job: Job, size: tuple[int, str], origin: Origin) -> Claim:
    """Returns a new claim for the job, without any CPUs yet. It has a `reason` if the job is to be left unpinned.

    `size` is the slot's `Cpus` and the source of that number, from jobs/slot_sizes.py.
    """
    has_gpus, universe = bool(job.machine_ad.string("AssignedGPUs")), job.ad.integer("JobUniverse")
    preferences = Preferences.of(registry.policy.fill, job.asked_placement, job.max_sockets or 0, universe, has_gpus)
    identity = Identity(
        starter=job.starter.pid,
        started=job.starter.started,
        slot=job.slot,
        slot_number=job.slot_number,
        job=job.id,
        user=job.user,
        count=size[0],
        count_source=size[1],
        memory_mb=job.machine_ad.integer("Memory") or 0,
        in_docker=job.in_docker,
        gpus=gpus.assigned(job.machine_ad),
        gpu_addresses=gpus.addresses(job.machine_ad, registry.policy.gpu_addresses),
    )
    claim = Claim(identity, job.process.pid, origin, preferences)
    claim.leave_unpinned(_exemption(registry, job) or (Reason.UNKNOWN_SIZE if size[1] == UNKNOWN else None))
    return claim


def pin(registry: ClaimRegistry, claim: Claim, job: Job, near: Cpus = frozenset()) -> None:
    """Places the job, records its claim, and then writes its cpuset. The caller sets the mask.

    Other jobs may be moved to make room, and they lose their loans of the job's CPUs. The CPUs in `near` are preferred.
    A job that can have no cpuset is held only by the mask.
    """
    mask = kernel.affinity(job.process.pid)
    # A mask that comes neither from the starter nor from a cpuset is taken to be one that HTCondor gave the job.
    if mask != kernel.affinity(claim.starter) and not (job.cgroup and job.cgroup.cpus):
        claim.confinement.inherited = sorted(mask)
    _place(registry, claim, near)
    # An adopted job has seen all these CPUs, and a job with loose placement will bind its threads to them.
    if claim.origin == "adopted" or claim.preferences.placement == "loose":
        claim.widen_fence(mask | registry.cpus)
    cgroup, why_none = enter_cgroup(job)
    if cgroup or job.in_docker:
        claim.confinement.method, claim.confinement.reason = "cpuset", ""
    else:
        claim.confinement.method, claim.confinement.reason = "mask", why_none
    claim.confinement.cgroups = [cgroup.directory] if cgroup else []
    if claim.confinement.method == "cpuset":
        _add_limits(registry, claim)
    registry.record(claim)
    enforcement.recall_loans(registry, claim)
    enforcement.prepare_cgroups(registry, claim)
    if registry.allocator.overloaded(claim.shares):
        log.warning(f"{claim}; the slots promise more than is free, so these are the least loaded")
    else:
        log.info(str(claim))


def enter_cgroup(job: Job) -> tuple[Cgroup | None, str]:
    """Makes sure that the job is in the cgroup that will have its cpuset, which takes a move only under cgroup v1.

    Returns that cgroup and "", or None and the reason why the job can have none.
    """
    try:
        if job.cgroup:
            job.cgroup.attach_job(job.process.pid)
    except OSError as error:
        return None, f"its cpuset cannot be made: {error.strerror}"
    return job.cgroup, job.why_no_cgroup


def _exemption(registry: ClaimRegistry, job: Job) -> Reason | None:
    """Returns the reason if the job's user is exempt or the job has opted out, and otherwise None."""
    if registry.policy.exempt_users and {job.user, str(job.uid)} & set(registry.policy.exempt_users):
        return Reason.EXEMPT
    return Reason.OPTED_OUT if job.placement == "none" and registry.policy.allow_opt_out else None


def _place(registry: ClaimRegistry, claim: Claim, near: Cpus) -> None:
    """Chooses the job's CPUs and stores them in the claim. Other jobs may be moved to make room."""
    allocator, policy, within = registry.allocator, registry.policy, rights.allowed_cpus(registry, claim)
    if not allocator.capacity:
        raise LookupError("no CPU that jobs may use is online")
    place = partial(moves.make_room, registry) if policy.make_room else allocator.place
    has_whole_slot = claim.identity.slot_id in policy.whole_slots
    given = assign(allocator, registry.request_of(claim, within, near), policy.confine, place, has_whole_slot)
    cpus = sorted(within & given.cpus)  # A mask may hold only part of a core.
    claim.placement = SharedHome(cpus, policy.confine) if given.has_home else OwnCpus(cpus, list(given.shares))
    if given.is_whole_machine:
        claim.preferences = replace(claim.preferences, is_balanced=False)


def _add_limits(registry: ClaimRegistry, claim: Claim) -> None:
    """Adds to the claim the memory binding and the CPU quota that the policy asks for."""
    policy = registry.policy
    if policy.memory_binding == "bind" and claim.origin == "wrapper":
        claim.confinement.memory_nodes = memory_binding.nodes_for(claim, list(registry), registry.topology)
    if policy.cpu_quota:
        allocator = registry.allocator
        cpus = sum(len(allocator.layout.threads[unit]) / allocator.size[unit] for unit in claim.shares)
        if claim.has_home:
            cpus = claim.identity.count * len(registry.cpus) / allocator.capacity
        claim.confinement.quota_us = round(QUOTA_PERIOD_US * cpus)
