"""How the node's jobs and its free CPUs lie among the NUMA nodes."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from itertools import accumulate

from ..claims.registry import ClaimRegistry


def split_jobs(registry: ClaimRegistry) -> set[int]:
    """The starters of the jobs that are on more nodes than an empty machine would need, and did not ask to be."""
    allocator, site = registry.allocator, registry.allocator.layout.site
    sizes: Counter[int] = Counter()
    for unit, size in allocator.size.items():
        sizes[site[unit].node] += size
    held_by_largest = list(accumulate(sorted(sizes.values(), reverse=True)))
    return {
        claim.starter
        for claim in registry
        if claim.placement != "spread"
        and (shares := allocator.held(claim.starter))
        and len({site[unit].node for unit in shares}) > bisect_left(held_by_largest, len(shares)) + 1
    }


def free_in_one_node(registry: ClaimRegistry) -> int:
    """The most slot CPUs that a new job could get in one node. Unpinned jobs hold none, but use up the slots'."""
    allocator = registry.allocator
    slot_of = {cpu: slot for slot, cpus in registry.policy.slot_cpus.items() for cpu in cpus}
    free: Counter[object] = Counter()
    for unit, size in allocator.size.items():
        free[allocator.layout.site[unit].node, slot_of.get(unit)] += max(size - allocator.load[unit], 0)
    unpinned = sum(claim.count for claim in registry if not claim.cpus)
    return max(0, min(max(free.values(), default=0), allocator.room - unpinned))
