"""Choose the home of a job that shares whole NUMA nodes with its neighbours."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import combinations, islice
from typing import NamedTuple

from .domains import MAX_COMBINATIONS
from .layout import Layout
from .promises import Promises
from .request import Request


class Home(NamedTuple):
    """The units that a job runs on, beside others, and the shares of them that it was promised."""

    units: frozenset[int]
    shares: int


def choose(layout: Layout, promises: Promises, capacity: Mapping[int, int], request: Request) -> Collection[int]:
    """The fewest nodes that are large enough. `capacity` has the shares that the job may use in each node."""
    if not capacity or (request.spread and not request.max_sockets):
        return capacity.keys()
    near = layout.touching(request.near)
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

    in_turn = sorted(capacity, key=lambda node: (rank([node]), node))
    first = promises.need(capacity, request.shares, request.memory_mb).nodes
    wants = (capacity, request.shares), (promises.size_mb, request.memory_mb)
    for count in range(first, len(capacity)):
        if homes := list(_large_enough(in_turn, count, *wants)):
            return min(homes, key=rank)
    return in_turn


def _large_enough(nodes: list[int], count: int, *wants: tuple[Mapping[int, int], int]) -> Iterator[Collection[int]]:
    """Ways to take that many nodes. A want is each node's size, and an amount that counts up to their sum."""
    amounts = [(sizes, min(amount, sum(sizes[node] for node in nodes))) for sizes, amount in wants]
    largest = (sorted(nodes, key=sizes.__getitem__, reverse=True)[:count] for sizes, _ in wants)
    for chosen in (*islice(combinations(nodes, count), MAX_COMBINATIONS if count > 1 else None), *largest):
        if all(sum(sizes[node] for node in chosen) >= amount for sizes, amount in amounts):
            yield chosen
