"""Gives a job one unit on each core, since two threads of one core do little more work than one thread.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit. A region is a list of
blocks, each with the free cores of one place in the machine; see free.py.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import caches
from .cores import Take, take_first
from .domains import KIND, NODE, SOCKET, most_free_first
from .free import Block, Region, count_free
from .layout import Cache, Position
from .promises import Promises, fewest_holding

NEARLY_FULL = 0.8  # fraction of the machine's CPUs that is promised, not counting the new job

Offers = dict[Position, list[Take]]
"""The offers of one tier, which is a group of equally good free units, are listed by position."""


class NodeChoice(NamedTuple):
    """A choice is the free shares of some NUMA nodes, and of the L3 caches in them that the job would take."""

    nodes: Region
    caches: Region

    @property
    def cache_count(self) -> int:
        return len({block.position.cache for block in self.caches})


def choose(regions: Sequence[Region], shares: int, promises: Promises, quiet: bool) -> list[Take]:
    """Picks the best of the regions, and returns the shares that the job takes there.

    Each region must have enough free shares for the job, and all must have the same number of NUMA nodes. `quiet` says
    that more than half of the machine's cores are idle.

    The best region is normally the one where the job should run fastest. On a nearly full machine it is the one that
    the job fits most tightly.
    """
    is_nearly_full = promises.fullness(promises.capacity, 0) > NEARLY_FULL
    if is_nearly_full and len(set(map(NODE, regions[0]))) > fewest_holding(promises.capacity.values(), shares):
        return _split_over_nodes(regions, shares)
    choices = [NodeChoice(region, _fewest_caches(region, shares, quiet)) for region in regions]
    if is_nearly_full:
        # Hardly a core is idle, so the job goes where it leaves the largest blocks free.
        best = min(
            choices, key=lambda choice: (_socket_count(choice.nodes), choice.cache_count, count_free(choice.nodes))
        )
    else:
        best = _fastest(choices, shares, promises)
    return _take_cores(best.caches, shares)


def _fastest(choices: Sequence[NodeChoice], shares: int, promises: Promises) -> NodeChoice:
    """Returns the choice on which the job should run fastest.

    That choice gives the job the most cores. Ties go to the fewest caches, then the most idle cores, and then the
    fewest sockets. After that, a job below `promises.usual_size` prefers idle cores that jobs of that size would leave
    over. The last tie goes to the emptiest NUMA nodes.
    """
    usual = promises.usual_size

    def rank(choice: NodeChoice) -> tuple[float, ...]:
        doubled = max(shares - _free_one_per_core(choice.nodes), 0)  # shares that must double up on the job's own cores
        idle = min(_free_on_idle_cores(choice.caches), shares)
        # A small job takes the idle cores that a job of the usual size would leave over.
        left_over = (_free_on_idle_cores(choice.nodes) - shares) % usual if shares < usual else 0
        fullness = promises.fullness(set(map(NODE, choice.nodes)), shares)
        return doubled, choice.cache_count, -idle, _socket_count(choice.nodes), left_over, fullness

    return min(choices, key=rank)


def _fewest_caches(region: Region, shares: int, quiet: bool) -> Region:
    """Narrows the region to the fewest caches that give each of the job's CPUs a core, preferring idle cores.

    On a quiet machine the job takes the emptiest caches, since each has its own path to memory. Otherwise it takes the
    fullest, which leaves whole caches for larger jobs.
    """
    blocks: dict[Cache, list[Block]] = defaultdict(list)
    for block in region:
        blocks[block.position.cache].append(block)
    if len(blocks) == 1:
        return region
    free_at = {cache: _free_one_per_core(each) for cache, each in blocks.items()}
    idle = {cache: _free_on_idle_cores(each) for cache, each in blocks.items()}
    kind = {cache: min(map(KIND, each)) for cache, each in blocks.items()}

    def rank(cache: Cache, rest: int) -> tuple[int, ...]:
        fit = (-idle[cache], -free_at[cache]) if quiet else (idle[cache], free_at[cache])
        return -min(idle[cache], rest), kind[cache], *fit

    return [block for cache in caches.fewest(free_at, shares, rank) for block in blocks[cache]]


def _free_one_per_core(region: Region) -> int:
    """Returns the number of shares that a job can get in the region if it takes one unit of each core."""
    return sum([block.free_one_per_core for block in region])


def _free_on_idle_cores(region: Region) -> int:
    """Returns the number of shares that a job can get in the region if it takes one unit of each idle core."""
    return sum([block.idle_cores.free_one_per_core for block in region])


def _split_over_nodes(regions: Sequence[Region], shares: int) -> list[Take]:
    """Returns the shares of a job that must be split over more NUMA nodes than it would need on an empty machine.

    The job fills the NUMA node with the most free shares first. When the job ends, it then frees one large block and
    not several small blocks.
    """
    best = min(
        regions, key=lambda each: (_socket_count(each), -count_free(most_free_first(each, NODE)[0]), count_free(each))
    )
    takes: list[Take] = []
    for node in most_free_first(best, NODE):
        takes += _take_cores(node, part := min(count_free(node), shares))
        shares -= part
    return takes


def _socket_count(region: Region) -> int:
    return len(set(map(SOCKET, region)))


def _take_cores(region: Region, shares: int) -> list[Take]:
    """Returns the shares that the job takes in the region, from the least loaded units first.

    At equal load it takes one unit of each idle core, then one of each core that other jobs are on, and only then a
    second unit of any core.
    """
    return take_first(_in_few_caches(_tiers(region), shares), shares)


def _tiers(region: Region) -> list[Offers]:
    """Returns the region's free units in tiers of equal quality, beginning with the best tier.

    Units are ranked by their load first. At equal load, the first free unit of every core comes before any core's
    second, and then an idle core comes before a core that a job is on.
    """
    tiers: dict[tuple[int, int, bool], Offers] = defaultdict(lambda: defaultdict(list))
    for block in region:
        for core in block.cores:
            for thread, (unit, free, size) in enumerate(zip(core.units, core.free_by_unit, core.sizes)):
                tiers[size - free, thread, not core.idle][block.position].append(Take(core, unit, free))
    return [tiers[key] for key in sorted(tiers)]


def _in_few_caches(tiers: list[Offers], shares: int) -> Iterator[Take]:
    """Yields the offers of each tier in an order that keeps the job in few L3 caches.

    The caches that the job is in already come first, and then the others on its sockets. Among equals, a cache that
    holds the rest of the job wins, and then a cache with faster cores. The last tie goes to the cache whose free shares
    are closest to what the job still needs.
    """
    used: set[Position] = set()
    for tier in tiers:
        free_at = {position: sum([offer.shares for offer in offers]) for position, offers in tier.items()}
        while free_at:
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
                for position, free in free_at.items()
            )
            used.add(position)
            shares -= free_at.pop(position)
            yield from tier[position]
