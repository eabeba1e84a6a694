"""Compares a claim with the kernel, and mends the difference. Any of this can be repeated at any time.

Runtimes remember the CPUs that they saw, and die if the kernel later refuses them one. So a running job's cpuset only
grows: it is the fence around all the CPUs that the job has had. Masks steer the job's threads inside it.
"""

from __future__ import annotations

from ... import cpulist, kernel, log
from ...condor import processes
from ...topology.model import Cpus
from ..cgroups.cgroup_v2 import Cgroup, NoCgroup
from ..claims import members, memory_binding
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from . import masks

MAX_PASSES = 3  # over a job's threads, which may start others meanwhile
URGENT_THREADS = 256  # of one job, that are steered while a new job waits; the next look does the rest


def enforce(registry: ClaimRegistry, claim: Claim, max_threads: int = processes.MAX_FAMILY) -> None:
    """Makes the job's cpuset, limits and masks follow its claim.

    The caller must know that the claim's starter runs. Otherwise the cgroup's name may be another job's by now.
    """
    told = claim.confinement
    chosen: dict[int, Cpus] = {}
    for own in members.cgroups_of(claim):
        cpuset = own.cpus
        if not cpuset <= claim.all_cpus:  # the job may have seen these
            claim.widen_fence(cpuset)
            registry.record(claim)
        if not cpuset >= claim.all_cpus & registry.topology.online and own.exists:  # a login's cgroup goes with it
            # Before Linux 6.2, a change of the cpuset wipes the masks.
            chosen = chosen or masks.read(members.threads_of(claim, max_threads))
            # Under cgroup v1, a CPU that was offline has gone from both.
            told.masks_outdated |= bool(cpuset and registry.topology.online.intersection(claim.cpus) - cpuset)
            _confine(registry, claim, own, is_lost=not cpuset)
        elif told.method != "cpuset" and cpuset:
            _holds_again(registry, claim)
        _limit(claim, own)
    if claim.cpus and (chosen or told.fence or told.masks_outdated or has_left_its_mask(registry, claim)):
        _steer(registry, claim, chosen, max_threads)


def prepare_cgroups(registry: ClaimRegistry, claim: Claim) -> None:
    """Writes the cpuset and limits of a job or a login that is starting. Its wrapper sets the mask."""
    for own in members.cgroups_of(claim):
        if own.cpus != claim.all_cpus and own.exists:
            _confine(registry, claim, own, is_lost=False)
        _limit(claim, own)


def recall_loans(registry: ClaimRegistry, claim: Claim) -> None:
    """Ends loans after the claim has got new CPUs.

    The job loses its own loan. Other jobs lose their loans of those CPUs, unless the CPUs are a home that jobs share.
    """
    registry.loans.pop(claim.starter, None)
    if claim.has_home:
        return
    registry.newly_claimed.update(claim.cpus)
    for borrower in registry if registry.loans else ():
        if not (loan := registry.loans.get(borrower.starter, frozenset())).isdisjoint(claim.cpus):
            set_loan(registry, borrower, loan.difference(claim.cpus), URGENT_THREADS)


def set_loan(registry: ClaimRegistry, claim: Claim, cpus: Cpus, max_threads: int = processes.MAX_FAMILY) -> None:
    """Makes these CPUs the job's loan.

    The wider fence is saved first, since it tells the next service that there may be a loan to end.
    """
    if not cpus <= claim.all_cpus:
        claim.widen_fence(cpus)
        registry.record(claim)
    registry.loans.pop(claim.starter, None)
    if cpus and registry.is_saved(claim):
        registry.loans[claim.starter] = cpus
    with log.surviving(claim):
        if claim.starter_runs:
            enforce(registry, claim, max_threads)


def has_left_its_mask(registry: ClaimRegistry, claim: Claim) -> bool:
    """Only the first process is checked, which is quick. When the kernel wipes masks, it wipes that one too."""
    return claim.confinement.method == "mask" and not kernel.affinity(claim.pid) <= registry.cpus_with_loan(claim)


def unbind_squeezed(registry: ClaimRegistry) -> None:
    """A bound job is killed when its nodes run out, so it is set free before they can."""
    for claim in memory_binding.squeezed(list(registry), registry.topology):
        with log.surviving(claim):
            for own in members.cgroups_of(claim) if claim.starter_runs else ():
                if own.memory_nodes:
                    own.bind(node for node, size in registry.topology.memory_mb.items() if size)
            log.info(f"{claim}; its memory is no longer bound, since its nodes are promised to others too")
            claim.confinement.memory_nodes = []
            registry.record(claim)


def _confine(registry: ClaimRegistry, claim: Claim, own: Cgroup, is_lost: bool) -> None:
    try:
        own.enable_cpuset(processes.cgroup_of(claim.starter))
        if is_lost:  # under cgroup v1, the kernel empties a cpuset whose CPUs have all gone offline
            own.receive(claim.pid)
        own.confine(claim.all_cpus)
    except (OSError, NoCgroup) as error:
        _fall_back(registry, claim, own, error)
    else:
        _holds_again(registry, claim)


def _holds_again(registry: ClaimRegistry, claim: Claim) -> None:
    told = claim.confinement
    if told.method != "cpuset":
        told.method, told.reason = "cpuset", ""
        registry.record(claim)


def _fall_back(registry: ClaimRegistry, claim: Claim, own: Cgroup, error: Exception) -> None:
    """Holds the job by a mask until its cpuset can be written.

    No mask can reach outside a cpuset. So if the old cpuset lacks the claim's CPUs, the claim moves back inside it.
    """
    told = claim.confinement
    registry.loans.pop(claim.starter, None)
    before, cpuset = (claim.cpus, told.method), own.cpus
    if cpuset and not cpuset.issuperset(claim.cpus) and cpuset & registry.cpus:
        registry.assign_within(claim, cpuset)
        told.fence = sorted(cpuset)
    why = f"the cpuset cannot be written: {error.strerror}" if isinstance(error, OSError) else str(error)
    told.method, told.reason = ("cpuset", "") if cpuset and cpuset <= claim.all_cpus else ("mask", why)
    if before != (claim.cpus, told.method):
        log.warning(f"{claim}; it was to have a cpuset of CPUs {cpulist.render(before[0])}, but {why}")
        registry.record(claim)


def _limit(claim: Claim, own: Cgroup) -> None:
    told = claim.confinement
    if told.method == "cpuset" and (told.memory_nodes or told.quota_us):
        with log.surviving(f"{claim}; its quota or memory binding cannot be set"):
            if told.memory_nodes and own.exists and own.memory_nodes != told.memory_nodes:
                own.bind(told.memory_nodes)
            if told.quota_us and own.exists and own.quota_us != told.quota_us:
                own.cap(told.quota_us)


def _steer(registry: ClaimRegistry, claim: Claim, chosen: dict[int, Cpus], max_threads: int) -> None:
    """A job that has new CPUs of its own keeps none of its bindings, which were meant for the old ones."""
    told = claim.confinement
    given, online = registry.cpus_with_loan(claim), registry.topology.online
    own = frozenset(() if told.masks_outdated else claim.cpus)
    threads = []
    for _ in range(MAX_PASSES if given & online else 0):
        if not masks.steer(threads := members.threads_of(claim, max_threads), given, own, online, chosen):
            break
    if told.masks_outdated and (len(threads) < max_threads or max_threads == processes.MAX_FAMILY):
        told.masks_outdated = False
        registry.record(claim)
