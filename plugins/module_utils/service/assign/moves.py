"""Moves running jobs: to make room for a new one, to end an overlap, and off a CPU that went offline.

Each job is given by its claim. claims/claim.py defines that, and explains the terms share, unit, home and fence. Jobs
overlap on a CPU that is overloaded, which means that more shares of it are held than it has.
"""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Hashable

from ... import cpulist, kernel, log
from ...placement.free import count_free
from ...placement.make_room import decision
from ...placement.make_room.movable import MoveLimits
from ...placement.request import Request, Shares
from ..claims import members, rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement


def make_room(registry: ClaimRegistry, request: Request) -> Shares:
    """Moves smaller jobs aside where that helps the new job, and returns the new job's shares.

    If the moves cannot be saved or made, the new job is placed among the jobs as they are.
    """
    claims: dict[Hashable, Claim] = {claim.starter: claim for claim in registry}

    def limits(job: Hashable) -> MoveLimits | None:
        """Returns what a move of this job must respect, or None if it may not move."""
        if rights.of(registry, claims[job]).may_move:
            with log.surviving(claims[job]):
                return _move_limits(registry, claims[job])
        return None

    shares, moves = decision.make_room(registry.allocator, request, limits, _free_mb(registry))
    moved = [_claim_after_move(registry, claims[job], new) for job, new in moves.items()]
    if not moved:
        return shares
    if registry.files.begin_moves(moved):
        for claim in moved:
            log.info(f"moving {claim}, from CPUs {cpulist.render(claims[claim.starter].cpus)}, to make room")
            registry.record(claim)
        registry.files.end_moves()
        for claim in moved:
            enforcement.recall_loans(registry, claim)
            with log.surviving(claim):
                enforcement.enforce(registry, claim, enforcement.URGENT_THREADS)
    all_have_moved = all(registry.allocator.held(job) == new for job, new in moves.items())
    return shares if all_have_moved else registry.allocator.place(request)


def resume_moves(registry: ClaimRegistry) -> None:
    """Records the moves that were under way when the service last stopped. The next poll carries them out."""
    running = {claim.key for claim in registry}
    for claim in registry.files.unfinished_moves():
        if claim.key in running:
            claim.confinement.masks_outdated = True
            registry.record(claim)
    registry.files.end_moves()


def end_overlap(registry: ClaimRegistry, claim: Claim) -> None:
    """Moves those of the job's shares that overload a CPU to free CPUs, as many as there is room for.

    The job keeps its other shares. A job that is to stay put is moved only if it has lost its first CPUs already, as
    when they went offline.
    """
    allocator, held = registry.allocator, Counter(registry.allocator.held(claim.starter))
    may_move = rights.of(registry, claim).may_move or claim.figures.moves > 0
    if not (may_move and allocator.overloaded(held) and allocator.free_shares):
        return
    if not (limits := _move_limits(registry, claim)):
        return
    units = allocator.layout.wholly_inside(limits.within or frozenset())
    excess = Counter({unit: allocator.load[unit] - allocator.size[unit] for unit in held})
    leaving = sorted((held & excess).elements())[: count_free(allocator.free(units))]
    if leaving:
        kept = tuple((held - Counter(leaving)).elements())
        moved = _claim_after_move(registry, claim, _with_more_shares(registry, claim, kept, len(leaving), units))
        registry.record(moved)
        log.info(f"moving {moved}, off CPUs {cpulist.render(leaving)}, which it shared with others")
        enforcement.recall_loans(registry, moved)
        enforcement.enforce(registry, moved)


def replace_offline(registry: ClaimRegistry, claim: Claim) -> None:
    """Gives the job other CPUs for those that went offline, once enough are free, or at once if it has none left.

    A job that shares a home gets a new one only when all its CPUs are offline.
    """
    if registry.topology.online.issuperset(claim.cpus):
        return
    if claim.has_home:
        _replace_home(registry, claim)
        return
    allocator, kept = registry.allocator, registry.allocator.held(claim.starter)
    units = allocator.usable(rights.allowed_cpus(registry, claim))
    lost = len(claim.shares) - len(kept)
    if lost and units and (count_free(allocator.free(units)) >= lost or not kept):
        claim.widen_fence()
        registry.assign(claim, _with_more_shares(registry, claim, kept, lost, units))
        claim.figures.moves += 1
        claim.confinement.masks_outdated = True
        registry.record(claim)
        enforcement.recall_loans(registry, claim)
        log.warning(f"{claim}, since a CPU of its own went offline")


def _replace_home(registry: ClaimRegistry, claim: Claim) -> None:
    """Gives the job a new home if all the CPUs of its old one are offline."""
    if registry.topology.online.isdisjoint(claim.cpus) and registry.cpus:
        claim.widen_fence()
        registry.assign_home(claim, rights.allowed_cpus(registry, claim))
        claim.confinement.masks_outdated = True
        registry.record(claim)
        log.warning(f"{claim}, since all the CPUs that it shared went offline")


def _move_limits(registry: ClaimRegistry, claim: Claim) -> MoveLimits | None:
    """Returns what a move of this job must respect, or None if the job cannot be moved just now.

    That is so if its starter has gone, or if it runs in Docker and its cgroup is not known yet.
    """
    if (claim.identity.in_docker and not claim.confinement.cgroups) or not claim.starter_runs:
        return None
    memory_mb = members.memory_bytes(claim) >> 20
    return MoveLimits(
        memory_mb, claim.figures.moves, rights.reachable_cpus(registry, claim), claim.preferences.is_balanced
    )


def _with_more_shares(registry: ClaimRegistry, claim: Claim, kept: Shares, more: int, units: frozenset[int]) -> Shares:
    """Returns the `kept` shares and `more` new ones from among `units`, if possible in the job's present NUMA nodes."""
    near = registry.node_cpus(registry.topology.nodes_of(claim.cpus))
    request = Request(more, near=near, balance=claim.preferences.is_balanced)
    return tuple(sorted(kept + registry.allocator.place_among(units, request)))


def _claim_after_move(registry: ClaimRegistry, claim: Claim, shares: Shares) -> Claim:
    """Returns a copy of the claim as it will be after a move to these shares. Nothing is recorded yet."""
    moved = claim.copy()
    moved.confinement.masks_outdated = True
    moved.figures.moves += 1
    if claim.figures.tally:
        moved.figures.for_history = {**claim.figures.for_history, "ChirpMoves": moved.figures.moves}
    moved.widen_fence()
    registry.assign(moved, shares)
    if registry.topology.nodes_of(moved.cpus) != registry.topology.nodes_of(claim.cpus):
        moved.confinement.memory_must_follow = True
    return moved


def _free_mb(registry: ClaimRegistry) -> dict[int, int]:
    """Returns the free MiB of each NUMA node.

    Idle page cache counts as free, since on a busy node it fills nearly all the memory that jobs do not use.
    """
    free = {}
    for node in registry.topology.nodes:
        meminfo = kernel.read(os.path.join(registry.sysroot, f"sys/devices/system/node/node{node}/meminfo"))
        free[node] = sum(map(int, re.findall(r"(?:MemFree|Inactive\(file\)): +(\d+)", meminfo))) >> 10
    return free
