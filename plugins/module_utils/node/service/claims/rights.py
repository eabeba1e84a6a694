"""Which CPUs a job may use, and whether it may be moved. Everything that gives a job CPUs asks here."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from .... import kernel
from ....condor import processes
from ....placement.make_room.movable import MoveLimits
from ....topology.model import Cpus
from ..enforce import find_cgroup
from .claim import Claim
from .registry import ClaimRegistry

SETTLING_SECONDS = 3  # a program that pins itself mostly does so as it starts
MAX_POLICIES_READ = 16  # processes of a job


def allowed_cpus(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """The job CPUs inside HTCondor's masks and the job's slot. A limit that would leave none is ignored."""
    cpus = registry.cpus
    # A job outside HTCondor's unit can have CPUs that its starter lacks. One in Docker inherits no mask at all.
    starters = () if claim.in_docker else claim.starter_mask or kernel.affinity(claim.starter)
    for limit in claim.inherited or starters, registry.policy.slot_cpus.get(claim.slot_id, ()):
        cpus = cpus.intersection(limit) or cpus
    return cpus


def move_limits(registry: ClaimRegistry, claim: Claim) -> MoveLimits | None:
    """None for a job that must stay where it is."""
    chose_its_cpus = claim.origin == "found" and claim.method == "mask"
    is_out_of_reach = claim.in_docker and not claim.cgroups
    may_move = claim.movable and not chose_its_cpus and not is_out_of_reach and claim.starter_runs
    first = processes.read(claim.pid) if may_move else None
    given = registry.cpus_with_loan(claim)
    if not first or processes.age(first) < SETTLING_SECONDS or pins_itself(threads_of(claim), given):
        return None
    members = list(filter(None, map(processes.read, processes_of(claim))))
    if any(member.name in ("condor_startd", "condor_starter") for member in members):  # a pilot hands out its CPUs
        return None
    within = allowed_cpus(registry, claim)
    if claim.memory_nodes or any(_binds_memory(member.pid) for member in members[:MAX_POLICIES_READ]):
        within &= registry.node_cpus(registry.topology.nodes_of(claim.cpus))
    memory = sum(size for own in find_cgroup.of_claim(claim) for size in own.memory_by_node.values())
    return MoveLimits(memory >> 20, claim.moves, within)


def is_fixed(claim: Claim) -> bool:
    """Such a job neither borrows nor lends. A claim of 0.1 tells only that it may be one."""
    return claim.placement == "fixed" if claim.placement else not claim.movable


def pins_itself(threads: Iterable[int], given: Cpus) -> bool:
    """Whether a thread has another mask than the one that the job was given."""
    return any(mask and mask != given for mask in map(kernel.affinity, threads))


def processes_of(claim: Claim) -> list[int]:
    if claim.cgroups:
        return [pid for own in find_cgroup.of_claim(claim) for pid in own.processes]
    return list(processes.family_below(claim.starter))


def threads_of(claim: Claim) -> list[int]:
    if claim.cgroups:
        return [thread for own in find_cgroup.of_claim(claim) for thread in own.threads]
    return [thread for threads in processes.family_below(claim.starter).values() for thread in threads]


def _binds_memory(pid: int) -> bool:
    """Whether it has a memory policy, as from numactl. The first mapping shows it; the rest would be slow to read."""
    with suppress(PermissionError):  # in a container, root may lack the right
        return kernel.read(f"/proc/{pid}/numa_maps", 32).split()[1:2] not in ([], ["default"], ["local"])
    return False
