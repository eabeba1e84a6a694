"""Gives a job its claim."""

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


def unpinned(registry: ClaimRegistry, job: Job, size: tuple[int, str], origin: Origin) -> Claim:
    """The claim has a `reason` if the job is to be left alone."""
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
    claim.leave_unpinned(_excuse(registry, job) or (Reason.UNKNOWN_SIZE if size[1] == UNKNOWN else None))
    return claim


def pin(registry: ClaimRegistry, claim: Claim, job: Job, near: Cpus = frozenset()) -> None:
    """Place the job, record its claim, and then write its cpuset. The caller sets the mask."""
    mask = kernel.affinity(job.process.pid)
    if mask != kernel.affinity(claim.starter) and not (job.cgroup and job.cgroup.cpus):
        claim.confinement.inherited = sorted(mask)
    _place(registry, claim, near)
    # An adopted job has seen all these CPUs, and a loose one will bind to them.
    if claim.origin == "adopted" or claim.preferences.placement == "loose":
        claim.widen_fence(mask | registry.cpus)
    own, why_none = received(job)
    claim.confinement.method, claim.confinement.reason = ("cpuset", "") if own or job.in_docker else ("mask", why_none)
    claim.confinement.cgroups = [own.directory] if own else []
    if claim.confinement.method == "cpuset":
        _add_limits(registry, claim)
    registry.record(claim)
    enforcement.recall_loans(registry, claim)
    enforcement.prepare_cgroups(registry, claim)
    if registry.allocator.overloaded(claim.shares):
        log.warning(f"{claim}; the slots promise more than is free, so these are the least loaded")
    else:
        log.info(str(claim))


def received(job: Job) -> tuple[Cgroup | None, str]:
    """Puts the job in its cgroup and returns that. If the job can have none, the second value says why."""
    try:
        if job.cgroup:
            job.cgroup.receive(job.process.pid)
    except OSError as error:
        return None, f"its cpuset cannot be made: {error.strerror}"
    return job.cgroup, job.why_no_cgroup


def _excuse(registry: ClaimRegistry, job: Job) -> Reason | None:
    if registry.policy.exempt_users and {job.user, str(job.uid)} & set(registry.policy.exempt_users):
        return Reason.EXEMPT
    return Reason.OPTED_OUT if job.placement == "none" and registry.policy.allow_opt_out else None


def _place(registry: ClaimRegistry, claim: Claim, near: Cpus) -> None:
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
    policy = registry.policy
    if policy.memory_binding == "bind" and claim.origin == "wrapper":
        claim.confinement.memory_nodes = memory_binding.nodes_for(claim, list(registry), registry.topology)
    if policy.cpu_quota:
        allocator = registry.allocator
        cpus = sum(len(allocator.layout.threads[unit]) / allocator.size[unit] for unit in claim.shares)
        if claim.has_home:
            cpus = claim.identity.count * len(registry.cpus) / allocator.capacity
        claim.confinement.quota_us = round(QUOTA_PERIOD_US * cpus)
