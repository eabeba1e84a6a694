"""Gives a job its claim."""

from __future__ import annotations

from ..condor import processes
from ..placement.request import Request, Shares
from ..topology.model import Cpus
from . import confine, gpus, log, memory, moving
from .book import Book
from .claims import Claim
from .job import Job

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


def excuse(book: Book, job: Job) -> str:
    """Why the job is to be left alone, if it is."""
    if book.policy.exempt_users and {job.user, str(job.uid)} & set(book.policy.exempt_users):
        return EXEMPT
    return OPTED_OUT if job.placement == "none" and book.policy.allow_opt_out else ""


def pin(book: Book, claim: Claim, job: Job, near: Cpus = frozenset()) -> None:
    """Place and book the job, and write its cpuset. Where it has none, the caller sets the mask."""
    inherited = book.cpus & (processes.affinity(job.process.pid) or book.cpus) or book.cpus
    within = inherited.intersection(book.policy.slot_cpus.get(job.slot_id, ())) or inherited
    assign(book, claim, _place(book, claim, job, within, near))
    claim.cpus = sorted(within.intersection(claim.cpus))  # a mask may hold only part of a core
    claim.method, claim.reason = "cpuset", ""
    if book.policy.memory_binding == "bind" and claim.origin == "wrapper":
        claim.memory_nodes = memory.nodes_for(claim, list(book), book.topology)
    confine.by_cgroup(book, claim, job)
    book.enter(claim)
    confine.unbind_squeezed(book)
    if book.allocator.overloaded(claim.shares):
        log.warning(f"{claim}; the slots promise more than is free, so these are the least loaded")
    else:
        log.info(str(claim))


def assign(book: Book, claim: Claim, shares: Shares) -> None:
    claim.shares, claim.cpus = list(shares), sorted(book.allocator.cpus_of(shares))


def _place(book: Book, claim: Claim, job: Job, within: Cpus, near: Cpus) -> Shares:
    allocator = book.allocator
    if not allocator.capacity:
        raise LookupError("no CPU that jobs may use is online")
    if claim.count >= allocator.capacity:
        return allocator.shares_on(within, allocator.capacity)
    near = near or gpus.local_cpus(job.machine_ad, book.topology)
    request = Request(claim.count, within, near, job.placement == "spread", job.max_sockets)
    return moving.make_room(book, request) if book.policy.make_room else allocator.place(request)
