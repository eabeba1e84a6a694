"""Tells whether a running job is spread further than it would be on an empty machine."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from . import gpus
from .allocator import CpuAllocator
from .request import Request


def fewest_nodes(allocator: CpuAllocator, request: Request) -> int:
    """Returns how many NUMA nodes the job needs for its CPUs, its memory and its GPUs."""
    nodes = allocator.need(request).nodes
    if parts := gpus.parts(allocator.layout, allocator.usable(request.within), request):
        return max(nodes, len(parts), len(allocator.layout.nodes_of(allocator.place_on_empty(request))))
    return nodes


def fewest_caches(allocator: CpuAllocator, request: Request) -> int:
    """Returns how many L3 caches the job would be in on an empty machine, with each of its CPUs on its own core.

    The result is never less than the number of NUMA nodes that the job needs.
    """
    # Memory matters only where it takes more NUMA nodes. Without it, jobs of one size share a cached placement.
    memory_mb = request.memory_mb if allocator.need(request).for_memory > 1 else 0
    ideal = allocator.place_on_empty(replace(request, balance=True, memory_mb=memory_mb))
    return max(len(allocator.layout.caches_of(ideal)), fewest_nodes(allocator, request))


def is_split(allocator: CpuAllocator, request: Request, cpus: Iterable[int]) -> bool:
    """Returns whether these CPUs lie in more NUMA nodes than the job needs, although it did not ask to be spread."""
    nodes = len(allocator.layout.nodes_of(allocator.layout.touching(frozenset(cpus))))
    return nodes > 1 and not request.spread and nodes > fewest_nodes(allocator, request)


def is_split_over_caches(allocator: CpuAllocator, request: Request, cpus: Iterable[int]) -> bool:
    """Returns whether these CPUs lie in more caches than the job needs, although it did not ask to be spread."""
    caches = len({allocator.layout.position[unit].l3 for unit in allocator.layout.touching(frozenset(cpus))})
    return caches > 1 and not request.spread and caches > fewest_caches(allocator, request)
