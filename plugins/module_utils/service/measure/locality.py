"""How the node's jobs and its free CPUs lie among the NUMA nodes."""

from __future__ import annotations

from collections import Counter

from ...placement.promises import Need
from ...placement.request import Request
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry


def is_split(registry: ClaimRegistry, claim: Claim) -> bool:
    """Whether it is on more NUMA nodes than it would need on an empty machine, and did not ask to be."""
    nodes = _node_count(registry, claim)
    return nodes > 1 and claim.preferences.placement != "spread" and nodes > _need(registry, claim).nodes


def is_wide_for_memory(registry: ClaimRegistry, claim: Claim) -> bool:
    return _node_count(registry, claim) > 1 and _need(registry, claim).memory_widens


def free_in_one_node(registry: ClaimRegistry) -> int:
    """The most slot CPUs that a new job could get in one node. Unpinned jobs hold none, but use up the slots'."""
    allocator, promises = registry.allocator, registry.allocator.promises
    free: Counter[object] = Counter({node: size - promises.shares[node] for node, size in promises.capacity.items()})
    if registry.policy.slot_cpus and not allocator.homes:
        slot_of = {cpu: slot for slot, cpus in registry.policy.slot_cpus.items() for cpu in cpus}
        free.clear()
        for unit, size in allocator.size.items():
            free[allocator.layout.position[unit].node, slot_of.get(unit)] += max(size - allocator.load[unit], 0)
    unpinned = sum(claim.identity.count for claim in registry if not claim.cpus)
    return max(0, min(max(free.values(), default=0), allocator.room - unpinned))


def _node_count(registry: ClaimRegistry, claim: Claim) -> int:
    return len(registry.topology.nodes_of(claim.cpus)) if len(claim.cpus) > 1 else 1


def _need(registry: ClaimRegistry, claim: Claim) -> Need:
    return registry.allocator.need(
        Request(len(claim.shares) or claim.identity.count, memory_mb=claim.identity.memory_mb)
    )
