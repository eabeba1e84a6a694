"""Compares a claim with the kernel, and mends the difference. Any of this can be repeated at any time."""

from __future__ import annotations

from .... import cpulist, kernel, log
from ....condor import processes
from ....topology.model import Cpus
from ..claims import memory_binding, rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from . import find_cgroup
from .cgroup_v2 import Cgroup, NoCgroup

MAX_PASSES = 3  # over a job's threads, which may start others meanwhile


def enforce(registry: ClaimRegistry, claim: Claim) -> None:
    """The caller knows that the claim's starter runs: otherwise its cgroup's name may be another job's by now."""
    enforce_cgroups(registry, claim)
    if claim.method == "mask" and not claim.masks_outdated and has_left_its_mask(claim):
        log.info(f"{claim}; setting its mask again")
        claim.masks_outdated = True
        registry.record(claim)
    if claim.masks_outdated:
        _renew_masks(registry, claim)


def enforce_cgroups(registry: ClaimRegistry, claim: Claim) -> None:
    """Enough for a job that is starting, since its wrapper sets any mask."""
    wanted = registry.cpus_with_loan(claim)
    for own in find_cgroup.of_claim(claim):
        if own.cpus != wanted:
            if not own.exists:  # a login's cgroup goes when it ends
                continue
            try:
                own.enable_cpuset(processes.cgroup_of(claim.starter))
                own.confine(wanted)
            except (OSError, NoCgroup) as error:
                _fall_back(registry, claim, own, error)
                return
        if claim.memory_nodes or claim.quota_us:
            with log.surviving(f"{claim}; its quota or memory binding cannot be set"):
                _limit(claim, own)
    if claim.cgroups and claim.method != "cpuset":
        for thread in rights.threads_of(claim):  # the mask that stood in would be remembered
            if kernel.affinity(thread) == frozenset(claim.cpus):
                kernel.set_affinity(thread, registry.topology.online)
        claim.method, claim.reason = "cpuset", ""
        registry.record(claim)


def recall_loans(registry: ClaimRegistry, claim: Claim) -> None:
    """The claim has new CPUs. It loses its own loan, and others lose those CPUs."""
    registry.newly_claimed.update(claim.cpus)
    registry.loans.pop(claim.starter, None)
    for borrower in registry if registry.loans else ():
        if not (loan := registry.loans.get(borrower.starter, frozenset())).isdisjoint(claim.cpus):
            set_loan(registry, borrower, loan.difference(claim.cpus))


def set_loan(registry: ClaimRegistry, claim: Claim, cpus: Cpus) -> None:
    registry.loans[claim.starter] = cpus
    if not cpus:
        del registry.loans[claim.starter]
    with log.surviving(claim):
        if claim.starter_runs:
            enforce_cgroups(registry, claim)


def has_left_its_mask(claim: Claim) -> bool:
    """Judged by its first process, since the kernel wipes the masks of all, and a look at all would be slow."""
    return not kernel.affinity(claim.pid).issubset(claim.cpus)


def unbind_squeezed(registry: ClaimRegistry) -> None:
    """A bound job is killed when its nodes run out, so it is set free before they can."""
    for claim in memory_binding.squeezed(list(registry), registry.topology):
        with log.surviving(claim):
            for own in find_cgroup.of_claim(claim) if claim.starter_runs else ():
                if own.memory_nodes:
                    own.bind(node for node, size in registry.topology.memory_mb.items() if size)
            log.info(f"{claim}; its memory is no longer bound, since its nodes are promised to others too")
            claim.memory_nodes = []
            registry.record(claim)


def _fall_back(registry: ClaimRegistry, claim: Claim, own: Cgroup, error: Exception) -> None:
    """A mask holds the job until the write succeeds. No mask reaches outside a cpuset, so there the claim gives way."""
    registry.loans.pop(claim.starter, None)
    before, cpuset = (claim.cpus, claim.method), own.cpus
    if cpuset and not cpuset.issuperset(claim.cpus) and (shares := registry.allocator.shares_on(cpuset, claim.count)):
        registry.assign(claim, shares)
        claim.cpus = sorted(cpuset.intersection(claim.cpus))
    why = f"the cpuset cannot be written: {error.strerror}" if isinstance(error, OSError) else str(error)
    claim.method, claim.reason = ("cpuset", "") if cpuset == frozenset(claim.cpus) else ("mask", why)
    if before != (claim.cpus, claim.method):
        log.warning(f"{claim}; it was to have a cpuset of CPUs {cpulist.render(before[0])}, but {why}")
        registry.record(claim)


def _limit(claim: Claim, own: Cgroup) -> None:
    if claim.memory_nodes and own.memory_nodes != claim.memory_nodes:
        own.bind(claim.memory_nodes)
    if claim.quota_us and own.quota_us != claim.quota_us:
        own.cap(claim.quota_us)


def _renew_masks(registry: ClaimRegistry, claim: Claim) -> None:
    """Inside a cpuset, threads get no mask at all: the kernel would remember it, and cut later cpusets down to it."""
    wanted = registry.topology.online.intersection(claim.cpus)
    mask = registry.topology.online if claim.method == "cpuset" else wanted
    for _ in range(MAX_PASSES):
        outdated = [thread for thread in rights.threads_of(claim) if kernel.affinity(thread) != wanted]
        for thread in outdated:
            kernel.set_affinity(thread, mask)
        if not outdated:
            break
    claim.masks_outdated = False
    registry.record(claim)
