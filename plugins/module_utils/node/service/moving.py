"""`make_room` on a live node: which jobs may move, and moving them so that a crash cannot leave a CPU given twice."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace

from ... import cpulist, log
from ...condor import processes
from ...placement.make_room import decision
from ...placement.make_room.movable import MoveLimits
from ...placement.request import Request, Shares
from .cgroup import Cgroup
from .claims import Claim
from .registry import ClaimRegistry

SETTLING_SECONDS = 3  # a program that pins itself mostly does so as it starts
INSPECTION_SECONDS = 1.0  # the new job waits for this
MAX_POLICIES_READ = 16  # processes of a job


def make_room(registry: ClaimRegistry, request: Request) -> Shares:
    """The new job's shares, which the jobs that were there have left."""
    claims: dict[Hashable, Claim] = {claim.starter: claim for claim in registry}
    deadline = time.monotonic() + INSPECTION_SECONDS
    shares, moves = decision.make_room(
        registry.allocator,
        request,
        lambda job: _move_limits(registry, claims[job]) if time.monotonic() < deadline else None,
        _free_mb(registry),
    )
    moved = [_relocated(registry, claims[job], new) for job, new in moves.items()]
    if moved and not registry.files.begin_moves(moved):
        return registry.allocator.place(request)
    for claim in moved:
        log.info(f"moving {claim}, from CPUs {cpulist.render(claims[claim.starter].cpus)}, to make room")
    carry_out(registry, moved)
    return shares


def carry_out(registry: ClaimRegistry, moved: list[Claim]) -> None:
    """May be repeated, as it is when the service starts and finds moves unfinished."""
    for claim in moved:
        for cgroup in map(Cgroup, claim.cgroups):
            with suppress(OSError):  # the job has just ended
                cgroup.confine(claim.cpus)
            _forget_masks(cgroup.threads, claim, registry.topology.online)
        registry.record(claim)
    if moved:
        registry.files.end_moves()


def _move_limits(registry: ClaimRegistry, claim: Claim) -> MoveLimits | None:
    process = processes.read(claim.pid)
    if claim.method != "cpuset" or not claim.movable or not process or processes.age(process) < SETTLING_SECONDS:
        return None
    cgroups = list(map(Cgroup, claim.cgroups))
    members = [member for cgroup in cgroups for pid in cgroup.processes if (member := processes.read(pid))]
    is_pilot = any(member.name in ("condor_startd", "condor_starter") for member in members)
    masks = {processes.affinity(thread) for cgroup in cgroups for thread in cgroup.threads}
    if is_pilot or not masks <= {frozenset(claim.cpus), None}:
        return None
    within = registry.cpus & (processes.affinity(claim.starter) or registry.cpus)
    for domain in registry.policy.slot_cpus.values():
        within = within.intersection(domain) if claim.cpus[0] in domain else within
    if claim.memory_nodes or any(_binds_memory(member.pid) for member in members[:MAX_POLICIES_READ]):
        within &= frozenset().union(*(registry.topology.nodes[node] for node in registry.topology.nodes_of(claim.cpus)))
    memory = sum(size for cgroup in cgroups for size in cgroup.memory_by_node.values())
    return MoveLimits(memory >> 20, claim.moves, within)


def _binds_memory(pid: int) -> bool:
    """Whether it has a memory policy, as from numactl. The first mapping shows it; the rest would be slow to read."""
    return processes.contents(f"/proc/{pid}/numa_maps", 32).split()[1:2] not in ([], ["default"], ["local"])


def _relocated(registry: ClaimRegistry, claim: Claim, shares: Shares) -> Claim:
    cpus = sorted(registry.allocator.cpus_of(shares))
    changes_node = registry.topology.nodes_of(cpus) != registry.topology.nodes_of(claim.cpus)
    follows = claim.memory_must_follow or changes_node
    return replace(claim, shares=list(shares), cpus=cpus, moves=claim.moves + 1, memory_must_follow=follows)


def _forget_masks(threads: Iterable[int], claim: Claim, everything: Iterable[int]) -> None:
    """A thread that once asked for exactly its old CPUs would keep only those that are among the new."""
    for thread in threads:
        if processes.affinity(thread) != frozenset(claim.cpus):
            with suppress(OSError):
                os.sched_setaffinity(thread, everything)


def _free_mb(registry: ClaimRegistry) -> dict[int, int]:
    """Idle page cache counts as free: on a busy node it takes all the rest."""
    free = {}
    for node in registry.topology.nodes:
        meminfo = processes.contents(os.path.join(registry.sysroot, f"sys/devices/system/node/node{node}/meminfo"))
        free[node] = sum(map(int, re.findall(r"(?:MemFree|Inactive\(file\)): +(\d+)", meminfo))) >> 10
    return free
