"""Give a job one unit on each core, since two threads of one core do little more work than one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import caches
from .cores import Take, first
from .domains import KIND, NODE, SOCKET, roomiest_first
from .free import Block, Region, room
from .layout import Cache, Position
from .promises import Promises, fewest_holding

NEARLY_FULL = 0.8  # of the machine's CPUs, before the new job has its own

Offers = dict[Position, list[Take]]


class NodeChoice(NamedTuple):
    """The free room of some NUMA nodes, and of the caches in them that the job would take."""

    nodes: Region
    caches: Region

    @property
    def cache_count(self) -> int:
        return len({block.position.cache for block in self.caches})


def choose(regions: Sequence[Region], shares: int, promises: Promises, quiet: bool) -> list[Take]:
    """Each region holds the job, and all have the same number of NUMA nodes."""
    is_nearly_full = promises.fullness(promises.capacity, 0) > NEARLY_FULL
    if is_nearly_full and len(set(map(NODE, regions[0]))) > fewest_holding(promises.capacity.values(), shares):
        return _split(regions, shares)
    choices = [NodeChoice(region, _fewest_caches(region, shares, quiet)) for region in regions]
    if is_nearly_full:
        # Hardly a core is idle, so the job goes where it leaves the largest blocks free.
        best = min(choices, key=lambda choice: (_sockets(choice.nodes), choice.cache_count, room(choice.nodes)))
    else:
        best = _fastest(choices, shares, promises)
    return _cores(best.caches, shares)


def _fastest(choices: Sequence[NodeChoice], shares: int, promises: Promises) -> NodeChoice:
    """Return the choice with most cores for the job, then the fewest caches, most idle cores, and the emptiest."""
    usual = promises.usual_size

    def rank(choice: NodeChoice) -> tuple[float, ...]:
        doubled = max(shares - _core_room(choice.nodes), 0)  # shares beside the job's own on a core
        idle = min(_idle_room(choice.caches), shares)
        # A narrow job takes the idle cores that a job of the usual size would leave over.
        left_over = (_idle_room(choice.nodes) - shares) % usual if shares < usual else 0
        fullness = promises.fullness(set(map(NODE, choice.nodes)), shares)
        return doubled, choice.cache_count, -idle, _sockets(choice.nodes), left_over, fullness

    return min(choices, key=rank)


def _fewest_caches(region: Region, shares: int, quiet: bool) -> Region:
    """Narrow the region to the fewest caches that give each of the job's CPUs a core, with most idle cores.

    On a quiet machine the job takes the emptiest caches, since each has its own path to memory. Otherwise it takes the
    fullest, which leaves whole caches for larger jobs.
    """
    blocks: dict[Cache, list[Block]] = defaultdict(list)
    for block in region:
        blocks[block.position.cache].append(block)
    if len(blocks) == 1:
        return region
    rooms = {cache: _core_room(each) for cache, each in blocks.items()}
    idle = {cache: _idle_room(each) for cache, each in blocks.items()}
    kind = {cache: min(map(KIND, each)) for cache, each in blocks.items()}

    def rank(cache: Cache, rest: int) -> tuple[int, ...]:
        fit = (-idle[cache], -rooms[cache]) if quiet else (idle[cache], rooms[cache])
        return -min(idle[cache], rest), kind[cache], *fit

    return [block for cache in caches.fewest(rooms, shares, rank) for block in blocks[cache]]


def _core_room(region: Region) -> int:
    return sum([block.first_room for block in region])


def _idle_room(region: Region) -> int:
    return sum([block.idle_cores.first_room for block in region])


def _split(regions: Sequence[Region], shares: int) -> list[Take]:
    """The job fills the roomiest node, so that its end frees one large block and not several small ones."""
    best = min(regions, key=lambda each: (_sockets(each), -room(roomiest_first(each, NODE)[0]), room(each)))
    takes: list[Take] = []
    for node in roomiest_first(best, NODE):
        takes += _cores(node, part := min(room(node), shares))
        shares -= part
    return takes


def _sockets(region: Region) -> int:
    return len(set(map(SOCKET, region)))


def _cores(region: Region, shares: int) -> list[Take]:
    """Idle cores, then the free threads of others' cores, and only then a second thread of the job's own."""
    return first(_in_few_caches(_tiers(region), shares), shares)


def _tiers(region: Region) -> list[Offers]:
    """The best first. Units that other jobs are on come last, the least loaded first."""
    tiers: dict[tuple[int, int, bool], Offers] = defaultdict(lambda: defaultdict(list))
    for block in region:
        for core in block.cores:
            for thread, (unit, free, size) in enumerate(zip(core.units, core.rooms, core.sizes)):
                tiers[size - free, thread, not core.idle][block.position].append(Take(core, unit, free))
    return [tiers[key] for key in sorted(tiers)]


def _in_few_caches(tiers: list[Offers], shares: int) -> Iterator[Take]:
    """Yields the offers of each tier in an order that keeps the job in few L3 caches.

    The caches that the job is in already come first. Next comes the smallest cache that holds the rest of the job or,
    if none does, the one with most room.
    """
    used: set[Position] = set()
    for tier in tiers:
        rooms = {position: sum([offer.shares for offer in offers]) for position, offers in tier.items()}
        while rooms:
            sockets = {position.socket for position in used}
            *_, position = min(
                (
                    position not in used,
                    position.socket not in sockets,
                    free < shares,
                    position.kind,
                    abs(free - shares),
                    position,
                )
                for position, free in rooms.items()
            )
            used.add(position)
            shares -= rooms.pop(position)
            yield from tier[position]
