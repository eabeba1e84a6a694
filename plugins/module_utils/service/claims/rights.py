"""What may be done to a job, and which CPUs it may be given. Everything that gives a job CPUs asks here."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from ... import kernel
from ...topology.model import Cpus
from . import members
from .claim import Claim
from .registry import ClaimRegistry

MAX_POLICIES_READ = 16  # processes of a job


class Rights(NamedTuple):
    may_move: bool
    may_borrow: bool
    may_lend: bool


def of(registry: ClaimRegistry, claim: Claim) -> Rights:
    """The rights follow from what the job asked for, and from the node's lending.

    No program can die of a move or a loan, so nothing needs to be guessed from what the job does.
    """
    chose_its_cpus = claim.origin == "found" and claim.confinement.method == "mask"
    preferences, is_ours = claim.preferences, bool(claim.cpus) and not chose_its_cpus
    may_move = preferences.movable and not claim.has_home
    may_borrow = preferences.borrows_under(registry.policy.lend_cpus)
    return Rights(is_ours and may_move, is_ours and may_borrow, is_ours and preferences.may_lend)


def allowed_cpus(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """The job CPUs inside HTCondor's masks and the job's slot. A limit that would leave none is ignored."""
    cpus = registry.cpus
    # A job outside HTCondor's unit can have CPUs that its starter lacks. One in Docker inherits no mask at all.
    starters = () if claim.identity.in_docker else claim.confinement.starter_mask or kernel.affinity(claim.starter)
    for limit in claim.confinement.inherited or starters, registry.policy.slot_cpus.get(claim.identity.slot_id, ()):
        cpus = cpus.intersection(limit) or cpus
    return cpus


def reach(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """Where a running job may move or borrow. One that is tied to a GPU or to its memory stays in its NUMA nodes."""
    cpus = allowed_cpus(registry, claim)
    if (
        claim.preferences.has_gpus
        or claim.confinement.memory_nodes
        or any(map(_binds_memory, members.processes_of(claim, MAX_POLICIES_READ)))
    ):
        return cpus & registry.node_cpus(registry.topology.nodes_of(claim.cpus))
    return cpus


def _binds_memory(pid: int) -> bool:
    """Whether it has a memory policy, as from numactl. The first mapping shows it; the rest would be slow to read."""
    with suppress(PermissionError):  # in a container, root may lack the right
        return kernel.read(f"/proc/{pid}/numa_maps", 32).split()[1:2] not in ([], ["default"], ["local"])
    return False
