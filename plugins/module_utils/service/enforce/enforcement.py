"""Compares a claim with the kernel, and mends the difference. Any of this can be repeated at any time.

A claim is the service's record of one job and its CPUs (claims/claim.py). A loan is the idle CPUs that a job borrows
beside its own.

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

MAX_PASSES = 3  # A job's threads are gone over several times, since they may start others meanwhile.
# While a new job waits, only this many of another job's threads are steered. The next poll does the rest.
URGENT_THREADS = 256


def enforce(registry: ClaimRegistry, claim: Claim, max_threads: int = processes.MAX_FAMILY) -> None:
    """Makes the job's cpuset, limits and masks follow its claim.

    The claim may change too: its fence grows to cover the cpuset, and it falls back to a mask if the cpuset cannot be
    written. Masks are set for at most `max_threads` threads in each pass.

    The caller must know that the claim's starter runs. Otherwise the cgroup's name may be another job's by now.
    """
    confinement = claim.confinement
    earlier_masks: dict[int, Cpus] = {}
    for cgroup in members.cgroups_of(claim):
        cpuset = cgroup.cpus
        if not cpuset <= claim.cpuset_cpus:  # The job may have seen these CPUs.
            claim.widen_fence(cpuset)
            registry.record(claim)
        # A login's cgroup is removed when the login ends, so it may no longer exist.
        if not cpuset >= claim.cpuset_cpus & registry.topology.online and cgroup.exists:
            # Before Linux 6.2, a change of the cpuset wipes the masks.
            earlier_masks = earlier_masks or masks.read(members.threads_of(claim, max_threads))
            # Under cgroup v1, a CPU that was offline has gone from both the cpuset and the masks.
            confinement.masks_outdated |= bool(cpuset and registry.topology.online.intersection(claim.cpus) - cpuset)
            _write_cpuset(registry, claim, cgroup, is_lost=not cpuset)
        elif confinement.method != "cpuset" and cpuset:
            _note_cpuset_holds(registry, claim)
        _set_limits(claim, cgroup)
    if claim.cpus and (
        earlier_masks or confinement.fence or confinement.masks_outdated or has_left_its_mask(registry, claim)
    ):
        _steer_threads(registry, claim, earlier_masks, max_threads)


def prepare_cgroups(registry: ClaimRegistry, claim: Claim) -> None:
    """Writes the cpuset and limits of a job or a login that is starting. Its wrapper sets the mask."""
    for cgroup in members.cgroups_of(claim):
        if cgroup.cpus != claim.cpuset_cpus and cgroup.exists:
            _write_cpuset(registry, claim, cgroup, is_lost=False)
        _set_limits(claim, cgroup)


def recall_loans(registry: ClaimRegistry, claim: Claim) -> None:
    """Ends the loan of a job that has just got new CPUs, and takes those CPUs back from any job that borrows them.

    The CPUs are also noted in `newly_claimed`, so that a poll under way does not lend them again. If they are a home
    that jobs share, only the job's own loan ends.
    """
    registry.loans.pop(claim.starter, None)
    if claim.has_home:
        return
    registry.newly_claimed.update(claim.cpus)
    for borrower in registry if registry.loans else ():
        if not (loan := registry.loans.get(borrower.starter, frozenset())).isdisjoint(claim.cpus):
            set_loan(registry, borrower, loan.difference(claim.cpus), URGENT_THREADS)


def set_loan(registry: ClaimRegistry, claim: Claim, cpus: Cpus, max_threads: int = processes.MAX_FAMILY) -> None:
    """Makes these CPUs the job's loan, and steers its threads to match. An empty set ends the loan.

    The wider fence is saved first, since it tells a restarted service that there may be a loan to end. If the claim
    cannot be saved, the job gets no loan.
    """
    if not cpus <= claim.cpuset_cpus:
        claim.widen_fence(cpus)
        registry.record(claim)
    registry.loans.pop(claim.starter, None)
    if cpus and registry.is_saved(claim):
        registry.loans[claim.starter] = cpus
    with log.surviving(claim):
        if claim.starter_runs:
            enforce(registry, claim, max_threads)


def has_left_its_mask(registry: ClaimRegistry, claim: Claim) -> bool:
    """Returns whether a job that has a mask but no cpuset can now run outside its own and its borrowed CPUs.

    Only the first process is checked, which is quick. When the kernel wipes masks, it wipes that process's too.
    """
    return claim.confinement.method == "mask" and not kernel.affinity(claim.pid) <= registry.cpus_with_loan(claim)


def unbind_overcommitted(registry: ClaimRegistry) -> None:
    """Unbinds the memory of each job whose NUMA nodes are promised more memory than they have.

    The kernel kills a bound job when its NUMA nodes run out, so the job is set free before they can.
    """
    for claim in memory_binding.overcommitted(list(registry), registry.topology):
        with log.surviving(claim):
            for cgroup in members.cgroups_of(claim) if claim.starter_runs else ():
                if cgroup.memory_nodes:
                    cgroup.set_memory_nodes(node for node, size in registry.topology.memory_mb.items() if size)
            log.info(f"{claim}; its memory is no longer bound, since its NUMA nodes are promised to others too")
            claim.confinement.memory_nodes = []
            registry.record(claim)


def _write_cpuset(registry: ClaimRegistry, claim: Claim, cgroup: Cgroup, is_lost: bool) -> None:
    """Writes the job's cpuset, or falls back to a mask if that fails.

    `is_lost` says that the cpuset has become empty.
    """
    try:
        cgroup.enable_cpuset(processes.cgroup_of(claim.starter))
        if is_lost:  # Under cgroup v1, the kernel empties a cpuset whose CPUs have all gone offline.
            cgroup.attach_job(claim.pid)
        cgroup.set_cpus(claim.cpuset_cpus)
    except (OSError, NoCgroup) as error:
        _fall_back_to_mask(registry, claim, cgroup, error)
    else:
        _note_cpuset_holds(registry, claim)


def _note_cpuset_holds(registry: ClaimRegistry, claim: Claim) -> None:
    """Records that a cpuset holds the job, if the claim said otherwise."""
    confinement = claim.confinement
    if confinement.method != "cpuset":
        confinement.method, confinement.reason = "cpuset", ""
        registry.record(claim)


def _fall_back_to_mask(registry: ClaimRegistry, claim: Claim, cgroup: Cgroup, error: Exception) -> None:
    """Notes that the job's cpuset could not be written, and ends the job's loan.

    The job then counts as held by a mask, unless its old cpuset still lies within its fence. No mask can reach outside
    a cpuset. So if the old cpuset lacks the claim's CPUs, the claim moves back inside it.
    """
    confinement = claim.confinement
    registry.loans.pop(claim.starter, None)
    before, cpuset = (claim.cpus, confinement.method), cgroup.cpus
    if cpuset and not cpuset.issuperset(claim.cpus) and cpuset & registry.cpus:
        registry.assign_within(claim, cpuset)
        confinement.fence = sorted(cpuset)
    why = f"the cpuset cannot be written: {error.strerror}" if isinstance(error, OSError) else str(error)
    confinement.method, confinement.reason = ("cpuset", "") if cpuset and cpuset <= claim.cpuset_cpus else ("mask", why)
    if before != (claim.cpus, confinement.method):
        log.warning(f"{claim}; it was to have a cpuset of CPUs {cpulist.render(before[0])}, but {why}")
        registry.record(claim)


def _set_limits(claim: Claim, cgroup: Cgroup) -> None:
    """Sets the memory binding and CPU quota of a job with a cpuset, where the claim has one that the kernel lacks."""
    confinement = claim.confinement
    if confinement.method == "cpuset" and (confinement.memory_nodes or confinement.quota_us):
        with log.surviving(f"{claim}; its quota or memory binding cannot be set"):
            if confinement.memory_nodes and cgroup.exists and cgroup.memory_nodes != confinement.memory_nodes:
                cgroup.set_memory_nodes(confinement.memory_nodes)
            if confinement.quota_us and cgroup.exists and cgroup.quota_us != confinement.quota_us:
                cgroup.set_quota(confinement.quota_us)


def _steer_threads(registry: ClaimRegistry, claim: Claim, earlier_masks: dict[int, Cpus], max_threads: int) -> None:
    """Sets the masks of the job's threads to its own and its borrowed CPUs.

    A thread that the job has bound to a part of those CPUs keeps its mask. But while `masks_outdated` is set, as after
    a move, no such binding is kept, since it was meant for the old CPUs. That flag is cleared here, unless a lowered
    `max_threads` may have left threads out. `earlier_masks` has the masks from before the cpuset was changed.
    """
    confinement = claim.confinement
    given, online = registry.cpus_with_loan(claim), registry.topology.online
    own_cpus = frozenset(() if confinement.masks_outdated else claim.cpus)
    threads = []
    for _ in range(MAX_PASSES if given & online else 0):
        if not masks.steer(threads := members.threads_of(claim, max_threads), given, own_cpus, online, earlier_masks):
            break
    if confinement.masks_outdated and (len(threads) < max_threads or max_threads == processes.MAX_FAMILY):
        confinement.masks_outdated = False
        registry.record(claim)
