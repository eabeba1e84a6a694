"""Choose the home of a job that shares whole NUMA nodes or caches with its neighbours."""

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
    """The units that a job runs on, beside others, and the shares of them that it was promised."""

    units: frozenset[int]
    shares: int


def choose(
    layout: Layout, promises: Promises, capacity: Mapping[int, int], request: Request, required: Collection[int] = ()
) -> Collection[int]:
    """Return the fewest NUMA nodes that are large enough, and that include the required ones.

    `capacity` has the shares that the job may use in each node.
    """
    if not capacity or (request.spread and not request.max_sockets):
        return capacity.keys()
    near = layout.touching(request.near.union(*request.gpus))
    near_nodes, near_sockets = layout.nodes_of(near), {layout.position[unit].socket for unit in near}

    def rank(nodes: Collection[int]) -> tuple[float, ...]:
        sockets = {position.socket for position in layout.cores_at if position.node in nodes}
        return (
            max(len(sockets), request.max_sockets) if request.max_sockets else 0,
            len(near_nodes.difference(nodes)),
            len(sockets - near_sockets) if near else 0,
            promises.lack(nodes, request.shares, request.memory_mb).memory_mb,
            promises.fullness(nodes, request.shares),
            len(sockets),
        )

    in_turn = sorted(capacity.keys() - required, key=lambda node: (rank([node]), node))
    first = promises.need(capacity, request.shares, request.memory_mb).nodes
    wants = [
        (sizes, amount - sum(sizes[node] for node in required))
        for sizes, amount in ((capacity, request.shares), (promises.size_mb, request.memory_mb))
    ]
    for count in range(max(first - len(required), 0), len(in_turn)):
        if homes := [(*required, *more) for more in _large_enough(in_turn, count, *wants)]:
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
    """Narrow a home of NUMA nodes to the fewest caches that have a core for each of the job's CPUs.

    The job takes the least promised caches, and keeps one in each NUMA node, since it needs them all.
    """
    usable = {cache: units & layout.cache_units[cache] for cache in sorted(layout.caches_of(units))}
    rooms = {cache: sum({layout.core[unit]: sizes[unit] for unit in each}.values()) for cache, each in usable.items()}
    chosen: set[Cache] = set()

    def rank(cache: Cache, rest: int) -> float:
        return (promised[cache] + min(rest, rooms[cache])) / rooms[cache]

    def cover(among: frozenset[int], wanted: int) -> None:
        offered = {cache: rooms[cache] for cache in usable if not among.isdisjoint(usable[cache])}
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


def _large_enough(nodes: list[int], count: int, *wants: tuple[Mapping[int, int], int]) -> Iterator[Collection[int]]:
    """Ways to take that many nodes. A want is each node's size, and an amount that counts up to their sum."""
    amounts = [(sizes, min(amount, sum(sizes[node] for node in nodes))) for sizes, amount in wants]
    largest = (sorted(nodes, key=sizes.__getitem__, reverse=True)[:count] for sizes, _ in wants)
    for chosen in (*islice(combinations(nodes, count), MAX_COMBINATIONS if count > 1 else None), *largest):
        if all(sum(sizes[node] for node in chosen) >= amount for sizes, amount in amounts):
            yield chosen
