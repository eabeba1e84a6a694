"""The periodic look at what really runs: jobs without a claim, and claims on CPUs that went offline."""

from __future__ import annotations

from ..condor import processes
from ..condor.processes import Process
from ..placement.request import Request
from ..topology.model import Cpus
from . import admission, confine, log
from .book import Book
from .job import Job, SlotSizes

GRACE_SECONDS = 3  # a younger process may be a wrapper that has yet to ask


def find_unclaimed(book: Book, startd: Process, sizes: SlotSizes) -> None:
    adoptable = []
    for starter in processes.starters(startd, besides={claim.starter for claim in book}):
        launched = processes.launched_by(starter)
        uid = processes.real_uid(launched[0].pid) if launched else None
        if uid is None:
            continue
        job = Job.inspect(starter, launched[0], uid, startd, book.policy)
        count = sizes.of(job, startd, book.policy, book.allocator.capacity)
        claim = admission.unpinned(job, count, "found", admission.excuse(book, job))
        cpuset = job.cgroup.cpus if job.cgroup else frozenset()
        if held := cpuset or _narrow_mask(book, job, claim.count):
            # Its claim was lost, or HTCondor pinned it. Either way, new jobs keep clear of it.
            admission.assign(book, claim, book.allocator.shares_on(held, claim.count))
            claim.cpus = sorted(held)
            claim.method, claim.reason = ("cpuset", "") if cpuset else ("mask", "it was found with this mask")
            if job.cgroup and cpuset:
                claim.cgroups, claim.memory_nodes = [job.cgroup.directory], job.cgroup.memory_nodes
        elif processes.age(job.process) < GRACE_SECONDS:
            continue
        elif not claim.reason:
            claim.reason = _why_not_adopted(book, job)
            if not claim.reason:
                adoptable.append((claim, job))
                continue
        book.enter(claim)
        log.info(f"found {claim}")
    for claim, job in sorted(adoptable, key=lambda pair: -pair[0].count):
        claim.origin = "adopted"
        admission.pin(book, claim, job, near=_near_memory(book, job))
        confine.running_job(claim)


def replace_offline(book: Book) -> None:
    """A job gets other CPUs for those that it lost, once some are free, or at once if it has none left."""
    allocator, topology = book.allocator, book.topology
    for claim in book:
        if topology.online.issuperset(claim.cpus):
            continue
        kept = allocator.held(claim.starter)
        lost = len(claim.shares) - len(kept)
        if lost and allocator.capacity and (allocator.room >= lost or not kept):
            near = frozenset().union(*(topology.nodes[node] for node in topology.nodes_of(kept)))
            starter_mask = processes.affinity(claim.starter)
            admission.assign(book, claim, tuple(sorted(kept + allocator.place(Request(lost, starter_mask, near)))))
            confine.running_job(claim)
            book.enter(claim)
            log.warning(f"{claim}, since a CPU of its own went offline")


def _narrow_mask(book: Book, job: Job, count: int) -> Cpus:
    """The job's mask, if it is one that a claim of its size could have."""
    mask = processes.affinity(job.process.pid) or frozenset()
    fits = book.allocator.cpus_of(book.allocator.shares_on(mask, count)) >= mask & book.cpus
    return mask if fits and mask != processes.affinity(job.starter.pid) else frozenset()


def _why_not_adopted(book: Book, job: Job) -> str:
    if job.uid in processes.daemon_uids() or job.process.name == "docker":
        return "it runs in Docker or a VM"
    if not book.policy.adopt:
        return "it started without the wrapper's claim"
    masks = set(map(processes.affinity, job.cgroup.threads if job.cgroup else processes.threads_below(job.starter)))
    return "" if masks <= {processes.affinity(job.starter.pid), None} else "it pins its own threads"


def _near_memory(book: Book, job: Job) -> Cpus:
    """The CPUs of the node with most of its memory or, without a cgroup to tell, of the node where it last ran."""
    used = job.cgroup.memory_by_node if job.cgroup else {}
    nodes = [max(used, key=used.__getitem__)] if used else book.topology.nodes_of([job.process.last_cpu])
    return frozenset().union(*(book.topology.nodes.get(node, ()) for node in nodes))
