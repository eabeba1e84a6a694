"""The ways to place a job. Each takes free room that holds the job, and returns one unit per share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import heapify, heapreplace
from math import ceil

from . import one_per_core
from .cores import Cost, Take, cost, fill
from .domains import KIND, L3, NODE, SOCKET, Level, fewest, joined, roomiest_first, split
from .free import Region, every_share, only, room, with_room
from .promises import Lack, Promises


@dataclass(frozen=True)
class Wish:
    shares: int
    near: frozenset[int]  # units
    near_sockets: frozenset[int]
    quiet: bool  # more than half of the machine's cores are idle
    promises: Promises
    memory_mb: int
    balance: bool

    def lack(self, region: Region) -> Lack:
        return self.promises.lack(set(map(NODE, region)), self.shares, self.memory_mb)


def together(free: Region, wish: Wish) -> list[int]:
    """In the fewest NUMA nodes."""
    return balanced(free, wish) if wish.balance else compact(free, wish)


def compact(free: Region, wish: Wish) -> list[int]:
    """As close together as possible, on units of its own if one NUMA node has enough."""
    idle = _idle_units(free)
    # The usual case needs no search: a job inside one block is in one domain at every level.
    blocks = [] if wish.near else [[block] for block in idle if block.room >= wish.shares]
    if blocks := [block for block in blocks if not any(wish.lack(block))]:
        return _best_of(blocks, free, wish)
    return _best_of(_closest(_regions(free, idle, wish), wish), free, wish)


def balanced(free: Region, wish: Wish) -> list[int]:
    """One unit on each core, in the fewest NUMA nodes."""
    regions = _best_nodes(_regions(free, _idle_units(free), wish), wish)
    return _units(one_per_core.choose(regions, wish.shares, wish.promises, wish.quiet))


def for_memory(free: Region, wish: Wish, count: int) -> list[int]:
    """In equal parts on that many NUMA nodes, or on more if their free CPUs do not hold the job."""
    nodes = roomiest_first(free, NODE)
    count = min(count, len(nodes), wish.shares)
    most_memory = sorted(nodes, key=lambda node: wish.lack(node).memory_mb)
    regions: Sequence[Region] = [*joined(nodes, count, wish.shares), *joined(most_memory, count, wish.shares)]
    if not regions:
        return together(free, wish)
    regions = _least_lacking(_nearest(regions, wish) if wish.near else regions, wish)
    return _evenly(min(regions, key=lambda region: len(set(map(SOCKET, region)))), wish, [NODE])


def spread(free: Region, wish: Wish) -> list[int]:
    """An equal part in each NUMA node, and there in each cache, as far as their room goes."""
    return _evenly(free, wish, [NODE, L3])


def _evenly(free: Region, wish: Wish, levels: Sequence[Level]) -> list[int]:
    if not levels:
        return together(free, wish)
    domains = roomiest_first(free, levels[0])
    units: list[int] = []
    while domains:
        part = min((wish.shares - len(units)) // len(domains), room(domains[-1]))
        domain = domains.pop()
        if part:
            units += _evenly(domain, replace(wish, shares=part), levels[1:])
    return units


def on_sockets(free: Region, wish: Wish, max_sockets: int) -> list[int]:
    """Gives the job idle cores on at most `max_sockets` sockets.

    If those have too few, the job gets all their idle cores, and the rest of its shares elsewhere.
    """
    sockets = roomiest_first(with_room(block.idle_cores for block in free), SOCKET)
    regions = list(joined(sockets, min(max_sockets, len(sockets)), wish.shares))
    if regions:
        return _best_of(_closest(regions, wish), free, wish)
    units = [unit for socket in sockets[:max_sockets] for unit in every_share(socket)]
    others = frozenset().union(*(block.units for block in free)).difference(units)
    return units + compact(only(free, others), replace(wish, shares=wish.shares - len(units)))


def least_loaded(loads: Iterable[tuple[int, int]], shares: int, sizes: Mapping[int, int]) -> list[int]:
    """Chooses units from these (unit, load) pairs on a machine that lacks room, so that the load stays level.

    The job takes more shares of a unit than the unit holds only when no other unit is left.
    """
    queue = [(0, load - sizes[unit], rank, 0, unit) for rank, (unit, load) in enumerate(loads)]
    heapify(queue)
    units = []
    for _ in range(shares if queue else 0):
        _, excess, rank, own, unit = queue[0]
        heapreplace(queue, ((own + 1) // sizes[unit], excess + 1, rank, own + 1, unit))
        units.append(unit)
    return units


def _units(takes: Iterable[Take]) -> list[int]:
    return [take.unit for take in takes for _ in range(take.shares)]


def _idle_units(free: Region) -> Region:
    return with_room(block.idle_units for block in free)


def _regions(free: Region, idle: Region, wish: Wish) -> list[Region]:
    """The idle units of each node that has enough, or else all the room."""
    nodes: list[Region] = [node for node in split(idle, NODE).values() if room(node) >= wish.shares]
    # The roomiest nodes may sit on different sockets, so the fewest sockets are searched as well.
    return nodes or [*fewest([free], SOCKET, wish.shares), free]


def _closest(regions: Sequence[Region], wish: Wish) -> Sequence[Region]:
    """The rules about domains, in their order of weight. Each keeps only the regions that serve it best."""
    regions = _best_nodes(regions, wish)
    for level in (SOCKET, KIND, L3):
        regions = fewest(regions, level, wish.shares)
    return regions


def _best_nodes(regions: Sequence[Region], wish: Wish) -> Sequence[Region]:
    """The fewest NUMA nodes, then the nearest, then those where the job's memory fits."""
    if wish.near:
        nearby = (only(region, wish.near) for region in regions)
        regions = [*(region for region in nearby if room(region) >= wish.shares), *regions]
    regions = fewest(regions, NODE, wish.shares)
    return _least_lacking(_nearest(regions, wish) if wish.near else regions, wish)


def _least_lacking(regions: Sequence[Region], wish: Wish) -> list[Region]:
    lacks = [wish.lack(region) for region in regions]
    least = min(lacks)
    return [region for region, lack in zip(regions, lacks) if lack == least]


def _nearest(regions: Sequence[Region], wish: Wish) -> list[Region]:
    """Keeps the regions that are nearest to the CPUs that the job wants to be near.

    They hold the most of the job on those CPUs. Among equals, they have no other CPUs, or none on other sockets.
    """

    def nearness(region: Region) -> tuple[int, bool, bool]:
        near = room(only(region, wish.near))
        return min(near, wish.shares), near == room(region), wish.near_sockets.issuperset(map(SOCKET, region))

    scores = [nearness(region) for region in regions]
    best = max(scores)
    return [region for region, score in zip(regions, scores) if score == best]


def _best_of(regions: Sequence[Region], free: Region, wish: Wish) -> list[int]:
    pack = wish.shares <= free[0].unit_size and not wish.quiet
    if not pack:
        regions = _on_idle_cores(regions, wish.shares) or regions
    return _units(_best_cores(_tightest_first(regions, free, pack), wish, pack))


def _on_idle_cores(regions: Sequence[Region], shares: int) -> list[Region]:
    return [region for region in regions if sum([block.idle_cores.room for block in region]) >= shares]


def _tightest_first(regions: Sequence[Region], free: Region, pack: bool) -> list[Region]:
    """Fast cores before slow ones, then best fit, which leaves the largest blocks free."""
    node_room = {node: room(blocks) for node, blocks in split(free, NODE).items()}
    socket_room = {socket: room(blocks) for socket, blocks in split(free, SOCKET).items()}

    def slack(region: Region) -> tuple[int, ...]:
        return (
            # A single-threaded core is shared with nobody and breaks nothing.
            region[0].widest_core if pack else 0,
            max(map(KIND, region)),
            sum([node_room[node] for node in set(map(NODE, region))]),
            room(region),
            socket_room[SOCKET(region[0])],
        )

    return sorted(regions, key=slack)


def _best_cores(regions: Sequence[Region], wish: Wish, pack: bool) -> list[Take]:
    """The cheapest cores that any region offers; the first region among equals."""
    units = ceil(wish.shares / regions[0][0].unit_size)
    ideal = Cost(0, units, ceil(units / max(block.widest_core for region in regions for block in region)))
    tried = []
    for region in regions:
        blocks = sorted(region, key=lambda block: (wish.near.isdisjoint(block.units), block.position.kind, block.room))
        takes = fill([core for block in blocks for core in block.cores], wish.shares, pack)
        if cost(takes, pack) == ideal:
            return takes
        tried.append(takes)
    return min(tried, key=lambda takes: cost(takes, pack))
