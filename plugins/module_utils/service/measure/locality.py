"""Describes how jobs and free CPUs are spread over the machine's NUMA nodes, caches and GPUs.

Each job is given by its claim. claims/claim.py defines that, and explains the terms share and unit.
"""

from __future__ import annotations

from collections import Counter

from ...placement import gpus, splits
from ...placement.request import Request
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry


def is_split(registry: ClaimRegistry, claim: Claim) -> bool:
    """Returns whether a job is on more NUMA nodes than it would need on an empty machine.

    A job that asked to be spread never counts as split.
    """
    return len(claim.cpus) > 1 and splits.is_split(registry.allocator, _request(registry, claim), claim.cpus)


def is_split_over_caches(registry: ClaimRegistry, claim: Claim) -> bool:
    """Returns whether a job is on more L3 caches than it would need on an empty machine.

    A job that shares NUMA nodes is meant to run on all their caches, so only its NUMA nodes count.
    """
    if claim.confine == "numa_node" or len(claim.cpus) <= 1:
        return is_split(registry, claim)
    return splits.is_split_over_caches(registry.allocator, _request(registry, claim), claim.cpus)


def is_wide_for_memory(registry: ClaimRegistry, claim: Claim) -> bool:
    """Returns whether a job spans several NUMA nodes because its memory needs them."""
    is_wide = len(registry.topology.nodes_of(claim.cpus)) > 1
    return is_wide and registry.allocator.need(_request(registry, claim)).memory_widens


def is_beside_gpus(registry: ClaimRegistry, claim: Claim) -> bool | None:
    """Returns whether a job's CPUs are local to its GPUs, or None if it is unpinned or no GPU's locality is known."""
    local_cpus = registry.cpus_beside_gpus(claim)
    return gpus.is_beside(claim.cpus, local_cpus) if claim.cpus and local_cpus else None


def free_in_one_node(registry: ClaimRegistry) -> int:
    """Returns the most slot CPUs that a new job could get within one NUMA node.

    If slots have CPUs of their own, the job must also fit in one slot's CPUs. Unpinned jobs hold no particular CPUs,
    but they reduce the slot CPUs that are free on the machine.
    """
    allocator, promises = registry.allocator, registry.allocator.promises
    free: Counter[object] = Counter({node: size - promises.shares[node] for node, size in promises.capacity.items()})
    if registry.policy.slot_cpus and not allocator.homes:
        slot_of = {cpu: slot for slot, cpus in registry.policy.slot_cpus.items() for cpu in cpus}
        free.clear()
        for unit, size in allocator.size.items():
            free[allocator.layout.position[unit].node, slot_of.get(unit)] += max(size - allocator.load[unit], 0)
    unpinned = sum(claim.identity.count for claim in registry if not claim.cpus)
    return max(0, min(max(free.values(), default=0), allocator.free_shares - unpinned))


def _request(registry: ClaimRegistry, claim: Claim) -> Request:
    """Returns the placement request that corresponds to a running job.

    Its size comes from the job's shares, since a job in a whole-machine slot holds more shares than its slot has CPUs.
    """
    job = claim.identity
    shares = len(claim.shares) or max(job.count, 1)
    return claim.preferences.request(shares, job.memory_mb, gpus=registry.cpus_beside_gpus(claim))
