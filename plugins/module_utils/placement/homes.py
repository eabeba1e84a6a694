"""Chooses the home of a job: the whole NUMA nodes or L3 caches that it shares with other jobs.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from . import caches
from .domains import MAX_COMBINATIONS
from .gpus import GpuPart
from .layout import Cache, Layout
from .promises import Promises
from .request import Request


class Home(NamedTuple):
    """A home is the units on which a job runs beside other jobs, with the number of shares that it was promised."""

    units: frozenset[int]
    shares: int


def choose(
    layout: Layout, promises: Promises, capacity: Mapping[int, int], request: Request, required: Collection[int] = ()
) -> Collection[int]:
    """Returns the fewest NUMA nodes that are large enough for the job's CPUs and memory, including `required`.

    `capacity` has the number of shares that the job may use in each NUMA node. A job that asked to be spread gets all
    those NUMA nodes, unless it also asked for sockets.
    """
    if not capacity or (request.spread and not request.max_sockets):
        return capacity.keys()
    near = layout.touching(request.near.union(*request.gpus))
    near_nodes, near_sockets = layout.nodes_of(near), {layout.position[unit].socket for unit in near}

    def rank(nodes: Collection[int]) -> tuple[float, ...]:
        """Returns a sort key for a possible home, where lower is better.

        The key counts, in this order: sockets beyond the job's limit, preferred NUMA nodes that are left out, sockets
        without a preferred CPU, missing memory, how full the home would be, and sockets.
        """
        sockets = {position.socket for position in layout.cores_at if position.node in nodes}
        return (
            max(len(sockets), request.max_sockets) if request.max_sockets else 0,
            len(near_nodes.difference(nodes)),
            len(sockets - near_sockets) if near else 0,
            promises.shortfall(nodes, request.shares, request.memory_mb).memory_mb,
            promises.fullness(nodes, request.shares),
            len(sockets),
        )

    best_first = sorted(capacity.keys() - required, key=lambda node: (rank([node]), node))
    fewest_count = promises.need(capacity, request.shares, request.memory_mb).nodes
    requirements = [
        (sizes, amount - sum(sizes[node] for node in required))
        for sizes, amount in ((capacity, request.shares), (promises.size_mb, request.memory_mb))
    ]
    for count in range(max(fewest_count - len(required), 0), len(best_first)):
        if homes := [(*required, *more) for more in _large_enough(best_first, count, *requirements)]:
            return min(homes, key=rank)
    return capacity.keys()


def in_caches(
    layout: Layout,
    sizes: Mapping[int, int],
    promised: Mapping[Cache, float],
    units: frozenset[int],
    shares: int,
    parts: Sequence[GpuPart],
) -> frozenset[int]:
    """Narrows a home of NUMA nodes to the fewest L3 caches that have a core for each of the job's CPUs.

    Returns the units of those caches. The job takes the caches that would be least full with it. It keeps a cache in
    each of its NUMA nodes, since it needs them all. The caches beside its GPUs, which `parts` names, are chosen first.

    `units` is the home to narrow. `sizes` has the shares that each unit holds, and `promised` the shares that other
    jobs have in each cache.
    """
    usable = {cache: units & layout.cache_units[cache] for cache in sorted(layout.caches_of(units))}
    cache_sizes = {
        cache: sum({layout.core[unit]: sizes[unit] for unit in each}.values()) for cache, each in usable.items()
    }
    chosen: set[Cache] = set()

    def rank(cache: Cache, rest: int) -> float:
        """Returns how full the cache would be with as many of the remaining shares as it holds."""
        return (promised[cache] + min(rest, cache_sizes[cache])) / cache_sizes[cache]

    def cover(among: frozenset[int], wanted: int) -> None:
        """Adds caches to `chosen` until the chosen caches that overlap the units `among` hold `wanted` shares."""
        offered = {cache: cache_sizes[cache] for cache in usable if not among.isdisjoint(usable[cache])}
        missing = wanted - sum(offered.pop(cache, 0) for cache in chosen)
        if missing > 0:
            chosen.update(caches.fewest(offered, missing, rank))

    for part in parts:
        cover(part.units, part.shares)
    if len(nodes := layout.nodes_of(units)) > 1:
        for node in sorted(nodes):
            cover(layout.node_units[node], 1)
    cover(units, shares)
    return frozenset().union(*(usable[cache] for cache in chosen))


def _large_enough(
    nodes: list[int], count: int, *requirements: tuple[Mapping[int, int], int]
) -> Iterator[Collection[int]]:
    """Yields combinations of `count` NUMA nodes that meet all requirements.

    A requirement is a pair: the size of each node, and the amount that the combination must hold. An amount that
    exceeds all the nodes together is reduced to their sum.

    Not every combination is tried: only the first ones in the order of `nodes`, and the largest nodes for each
    requirement.
    """
    amounts = [(sizes, min(amount, sum(sizes[node] for node in nodes))) for sizes, amount in requirements]
    largest = (sorted(nodes, key=sizes.__getitem__, reverse=True)[:count] for sizes, _ in requirements)
    for chosen in (*islice(combinations(nodes, count), MAX_COMBINATIONS if count > 1 else None), *largest):
        if all(sum(sizes[node] for node in chosen) >= amount for sizes, amount in amounts):
            yield chosen
