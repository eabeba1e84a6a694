"""Decides what may be done to a job, and which CPUs it may be given. Everything that gives a job CPUs asks here.

Each job is given by its claim. claim.py defines that, and explains what a home is.
"""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from ... import kernel
from ...topology.model import Cpus
from . import members
from .claim import Claim
from .registry import ClaimRegistry

MAX_POLICIES_READ = 16  # The memory policy is read for this many of a job's processes.


class Rights(NamedTuple):
    """The Rights say whether a job may be moved, may borrow idle CPUs, and may have its own idle CPUs lent."""

    may_move: bool
    may_borrow: bool
    may_lend: bool


def of(registry: ClaimRegistry, claim: Claim) -> Rights:
    """Returns the job's rights, which follow from what it asked for and from the node's policy on lending.

    A job has no rights if it is unpinned, or was found with a mask that we did not set. A job that shares a home never
    moves. No program can die of a move or a loan, so nothing needs to be guessed from what the job does.
    """
    chose_its_cpus = claim.origin == "found" and claim.confinement.method == "mask"
    preferences, is_ours = claim.preferences, bool(claim.cpus) and not chose_its_cpus
    may_move = preferences.movable and not claim.has_home
    may_borrow = preferences.borrows_under(registry.policy.lend_cpus)
    return Rights(is_ours and may_move, is_ours and may_borrow, is_ours and preferences.may_lend)


def allowed_cpus(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """Returns the CPUs that the job may be given.

    These are the node's CPUs for jobs, limited first to the mask that HTCondor gave the job or its starter, and then to
    the CPUs of its slot. A limit that would leave no CPU is ignored.
    """
    cpus = registry.cpus
    # A job outside HTCondor's systemd unit can have CPUs that its starter lacks. A job in Docker inherits no mask.
    of_starter = () if claim.identity.in_docker else claim.confinement.starter_mask or kernel.affinity(claim.starter)
    of_htcondor = claim.confinement.inherited or of_starter
    of_slot = registry.policy.slot_cpus.get(claim.identity.slot_id, ())
    for limit in of_htcondor, of_slot:
        cpus = cpus.intersection(limit) or cpus
    return cpus


def reachable_cpus(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """Returns the CPUs that a running job may move to or borrow.

    These are its allowed CPUs. A job that has GPUs, or whose memory is bound, gets only those in its present NUMA
    nodes.
    """
    cpus = allowed_cpus(registry, claim)
    if (
        claim.preferences.has_gpus
        or claim.confinement.memory_nodes
        or any(map(_binds_memory, members.processes_of(claim, MAX_POLICIES_READ)))
    ):
        return cpus & registry.node_cpus(registry.topology.nodes_of(claim.cpus))
    return cpus


def _binds_memory(pid: int) -> bool:
    """Returns whether the process has a memory policy, as from numactl.

    Only the process's first mapping is read, since it shows the policy and the others would be slow to read.
    """
    with suppress(PermissionError):  # In a container, even root may not be allowed to read this.
        return kernel.read(f"/proc/{pid}/numa_maps", 32).split()[1:2] not in ([], ["default"], ["local"])
    return False
