"""Decides which NUMA nodes a job's memory may be bound to, without leaving it or its neighbours short of memory.

A job is promised the memory of its slot. Each job is given by its claim (claim.py).
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ...topology.model import Topology
from .claim import Claim

USABLE = 0.9  # Jobs can count on this part of a NUMA node's memory. The kernel and the daemons take the rest.


def nodes_for(claim: Claim, others: Collection[Claim], topology: Topology) -> list[int]:
    """Returns the NUMA nodes to bind the job to: those of its CPUs, and as many of the nearest as it needs.

    The list is empty if the job would need every NUMA node, has no CPUs, or has a slot of unknown memory.
    """
    own = topology.nodes_of(claim.cpus)
    if not own or not claim.identity.memory_mb:
        return []

    def distance(node: int) -> int:
        return min(topology.distances.get(home, {}).get(node, 255) for home in own)

    nearest = sorted(
        (node for node, size in topology.memory_mb.items() if size),
        key=lambda node: (node not in own, distance(node), node),
    )
    for count in range(max(1, len(set(own) & set(nearest))), len(nearest)):
        if _have_enough_memory(nearest[:count], claim.identity.memory_mb, others, topology):
            return sorted(nearest[:count])
    return []


def overcommitted(claims: Collection[Claim], topology: Topology) -> list[Claim]:
    """Returns the jobs whose memory is bound to NUMA nodes that can no longer hold all that is promised on them."""
    bindings = {tuple(claim.confinement.memory_nodes) for claim in claims if claim.confinement.memory_nodes}
    short = {nodes for nodes in bindings if not _have_enough_memory(nodes, 0, claims, topology)}
    return [claim for claim in claims if tuple(claim.confinement.memory_nodes) in short]


def _have_enough_memory(nodes: Collection[int], more_mb: int, claims: Iterable[Claim], topology: Topology) -> bool:
    """Returns whether these NUMA nodes can hold `more_mb` beside the memory of every job that may use them.

    A job may put all its memory on any node that it runs on or is bound to, and an unpinned job runs on all.
    """
    cpus = frozenset().union(*(topology.nodes.get(node, ()) for node in nodes))
    rivals = (
        claim
        for claim in claims
        if not claim.cpus or not cpus.isdisjoint(claim.cpus) or set(nodes) & set(claim.confinement.memory_nodes)
    )
    promised = more_mb + sum(claim.identity.memory_mb for claim in rivals)
    return promised <= USABLE * sum(topology.ordinary_memory_mb(node) for node in nodes)
