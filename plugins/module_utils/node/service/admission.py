"""Gives a job its claim."""

from __future__ import annotations

from ... import log
from ...condor import processes
from ...placement.request import Request, Shares
from ...topology.model import Cpus
from . import enforcement, gpus, memory_binding, moving
from .claims import Claim
from .job import Job
from .registry import ClaimRegistry

PARALLEL_UNIVERSE = 11
EXEMPT = "its user is exempt"
OPTED_OUT = "it opted out"


def unpinned(job: Job, count: tuple[int, str], origin: str, reason: str = "") -> Claim:
    return Claim(
        starter=job.starter.pid,
        started=job.starter.started,
        pid=job.process.pid,
        slot=job.slot,
        job=job.id,
        user=job.user,
        origin=origin,
        reason=reason,
        count=count[0],
        count_source=count[1],
        memory_mb=job.machine_ad.integer("Memory") or 0,
        max_sockets=job.max_sockets or 0,
        movable=job.placement not in ("fixed", "spread")
        and not job.max_sockets
        and not job.machine_ad.string("AssignedGPUs")
        and job.ad.integer("JobUniverse") != PARALLEL_UNIVERSE,
    )


def excuse(registry: ClaimRegistry, job: Job) -> str:
    """Why the job is to be left alone, if it is."""
    if registry.policy.exempt_users and {job.user, str(job.uid)} & set(registry.policy.exempt_users):
        return EXEMPT
    return OPTED_OUT if job.placement == "none" and registry.policy.allow_opt_out else ""


def pin(registry: ClaimRegistry, claim: Claim, job: Job, near: Cpus = frozenset()) -> None:
    """Place and book the job, and write its cpuset. Where it has none, the caller sets the mask."""
    inherited = registry.cpus & (processes.affinity(job.process.pid) or registry.cpus) or registry.cpus
    within = inherited.intersection(registry.policy.slot_cpus.get(job.slot_id, ())) or inherited
    assign(registry, claim, _place(registry, claim, job, within, near))
    claim.cpus = sorted(within.intersection(claim.cpus))  # a mask may hold only part of a core
    claim.method, claim.reason = "cpuset", ""
    if registry.policy.memory_binding == "bind" and claim.origin == "wrapper":
        claim.memory_nodes = memory_binding.nodes_for(claim, list(registry), registry.topology)
    enforcement.by_cgroup(registry, claim, job)
    registry.record(claim)
    enforcement.unbind_squeezed(registry)
    if registry.allocator.overloaded(claim.shares):
        log.warning(f"{claim}; the slots promise more than is free, so these are the least loaded")
    else:
        log.info(str(claim))


def assign(registry: ClaimRegistry, claim: Claim, shares: Shares) -> None:
    claim.shares, claim.cpus = list(shares), sorted(registry.allocator.cpus_of(shares))


def _place(registry: ClaimRegistry, claim: Claim, job: Job, within: Cpus, near: Cpus) -> Shares:
    allocator = registry.allocator
    if not allocator.capacity:
        raise LookupError("no CPU that jobs may use is online")
    if claim.count >= allocator.capacity:
        return allocator.shares_on(within, allocator.capacity)
    near = near or gpus.local_cpus(job.machine_ad, registry.topology)
    request = Request(claim.count, within, near, job.placement == "spread", job.max_sockets)
    return moving.make_room(registry, request) if registry.policy.make_room else allocator.place(request)
