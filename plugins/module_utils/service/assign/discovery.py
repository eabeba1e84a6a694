"""Finds the jobs that run without a claim. Each is listed as unpinned, booked on the CPUs that it has, or adopted.

A claim is the service's record of one job and its CPUs. claims/claim.py defines it, and explains the terms share, home
and fence. To book a job is to mark its CPUs as held. To adopt a job is to pin it while it runs.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from ... import kernel, log
from ...condor import processes
from ...condor.processes import Process
from ...topology.model import Cpus
from ..claims.claim import Claim, OwnCpus, SharedHome
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement
from ..jobs.job import Job
from ..jobs.slot_sizes import SlotSizes
from ..publish import history
from ..support.pending_io import NotYet
from ..support.reasons import Reason
from . import admission

GRACE_SECONDS = 3  # A younger process may be a wrapper that has yet to ask for CPUs.
NEW_SECONDS = 15  # An older process began before the service did, or has been found before.


class _FoundJob(NamedTuple):
    """A _FoundJob is a running job that had no claim, with its new claim and the mask of its first process."""

    claim: Claim
    job: Job
    mask: Cpus


def find_unclaimed(
    registry: ClaimRegistry, startds: Sequence[Process], sizes: SlotSizes, second_starts: Container[int]
) -> None:
    """Records a claim for each running job that has none, and adopts the job where that is allowed.

    An unpinned job that is younger than GRACE_SECONDS is left for a later poll, and so is a job whose size the startd
    has yet to confirm. `second_starts` are the starters that we have told to leave the wrapper out. Their jobs are
    adopted even if the policy does not ask for that.
    """
    claimed = {claim.starter for claim in registry}
    found, adoptable = [], []
    for starter in (starter for startd in startds for starter in processes.starters(startd, besides=claimed)):
        with log.surviving(f"the job of starter {starter.pid}"), suppress(NotYet):
            launched = processes.launched_by(starter)
            if (uid := processes.real_uid(launched[0].pid) if launched else None) is not None:
                job = Job.inspect(starter, launched[0], uid, registry.policy)
                size = sizes.of(job, startds[0], registry.policy, registry.allocator.capacity)
                claim = admission.unpinned_claim(registry, job, size, "found")
                found.append(_FoundJob(claim, job, kernel.affinity(job.process.pid)))
    # A job with a loan runs on the lender's CPUs too. So jobs with the fewest CPUs for their size are booked first.
    for claim, job, mask in sorted(found, key=lambda each: len(each.mask) / max(each.claim.identity.count, 1)):
        with log.surviving(claim):
            if not _book_where_it_is(registry, claim, job, mask):
                if processes.age(job.process) < GRACE_SECONDS:
                    continue
                adopts = registry.policy.adopt or claim.starter in second_starts
                why = None if claim.confinement.reason else _why_not_adopted(registry, job, adopts)
                claim.leave_unpinned(why)
                if why in (Reason.NO_CLAIM, Reason.OUT_OF_REACH) and _just_started_without_asking(job):
                    registry.counters.failed_claims["never_asked"] += 1
                if not claim.confinement.reason:
                    adoptable.append((claim, job))
                    continue
                claim.figures.for_history = history.attributes(registry, claim, job)
            registry.record(claim)
            log.info(f"found {claim}")
            if claim.confinement.fence:
                enforcement.enforce(registry, claim)
    for claim, job in sorted(adoptable, key=lambda pair: -pair[0].identity.count):
        with log.surviving(claim):
            claim.origin, claim.confinement.masks_outdated = "adopted", True
            admission.pin(registry, claim, job, near=_cpus_near_memory(registry, job))
            enforcement.enforce(registry, claim)
            if claim.starter in second_starts:
                claim.figures.for_history = history.attributes(registry, claim, job)


def _just_started_without_asking(job: Job) -> bool:
    """Returns whether the job has only just started, and did so without asking for CPUs.

    Our wrapper removes _CONDOR_AssignedMemory from the environment. A process that still has that variable is taken for
    a hook or a PreCmd, whose job is yet to ask.
    """
    is_new = processes.age(job.process) < NEW_SECONDS
    return is_new and not processes.has_variable(job.process.pid, "_CONDOR_AssignedMemory")


def _book_where_it_is(registry: ClaimRegistry, claim: Claim, job: Job, mask: Cpus) -> bool:
    """Gives the claim the CPUs that its job is pinned to already, and returns False if the job is not pinned.

    Either the job's earlier claim was lost, or HTCondor pinned it. In both cases, new jobs must keep clear of its CPUs.
    The caller must record the claim.
    """
    cpuset = job.cgroup.cpus if job.cgroup else frozenset()
    was_ours = bool(cpuset) or (
        not claim.confinement.reason and processes.has_variable(job.process.pid, "COREPIN_CPUS")
    )
    if not mask or not (was_ours or _has_narrow_mask(registry, job, mask, claim.identity.count)):
        return False
    claim.confinement.method, claim.confinement.reason = (
        ("cpuset", "") if cpuset else ("mask", "it was found with this mask")
    )
    if not was_ours:
        claim.placement = OwnCpus(sorted(mask), list(registry.allocator.shares_on(mask, claim.identity.count)))
        return True
    # The mask shows the job's own CPUs inside the fence, unless the job has bound its first thread to a part of them.
    shares_in_mask = sum(registry.allocator.size[unit] for unit in registry.allocator.layout.touching(mask))
    if registry.policy.confine != "cpus" and shares_in_mask > claim.identity.count:
        claim.placement = SharedHome([], registry.policy.confine)
    registry.assign_within(claim, mask if shares_in_mask >= claim.identity.count else cpuset or mask)
    if not claim.cpuset_cpus >= cpuset | mask:
        claim.widen_fence(cpuset | mask)
    if job.cgroup and cpuset:
        claim.confinement.cgroups, claim.confinement.memory_nodes = [job.cgroup.directory], job.cgroup.memory_nodes
    else:
        claim.origin = "adopted"
    return True


def _has_narrow_mask(registry: ClaimRegistry, job: Job, mask: Cpus, count: int) -> bool:
    """Returns whether the job's mask differs from its starter's, and is no wider than a job of its size would get."""
    fits = registry.allocator.cpus_of(registry.allocator.shares_on(mask, count)) >= mask & registry.cpus
    return fits and mask != kernel.affinity(job.starter.pid)


def _why_not_adopted(registry: ClaimRegistry, job: Job, adopts: bool) -> Reason | None:
    """Returns why the job cannot be pinned while it runs, or None if it can. `adopts` says whether that is wanted."""
    if registry.is_switched_off:
        return Reason.SWITCHED_OFF
    if job.uid in processes.daemon_uids() or job.process.name == "docker":
        return Reason.OUT_OF_REACH
    if not adopts:
        return Reason.NO_CLAIM
    threads = job.cgroup.threads if job.cgroup else chain(*processes.family_below(job.starter.pid).values())
    unbound: tuple[Cpus, ...] = (frozenset(), kernel.affinity(job.starter.pid))
    is_bound = (mask not in unbound and not mask >= registry.cpus for mask in map(kernel.affinity, threads))
    return Reason.PINS_ITSELF if any(is_bound) else None


def _cpus_near_memory(registry: ClaimRegistry, job: Job) -> Cpus:
    """Returns the CPUs of the NUMA node that has most of the job's memory.

    Without a cgroup to show that, the NUMA node on which the job last ran is taken.
    """
    used = job.cgroup.memory_by_node if job.cgroup else {}
    nodes = [max(used, key=used.__getitem__)] if used else registry.topology.nodes_of([job.process.last_cpu])
    return registry.node_cpus(nodes)
