"""These are the rules by which a job is placed.

Each rule takes a region with enough free shares for the job, and returns a list that names the unit of each share.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit. A region is a list of
blocks, each with the free cores of one place in the machine; see free.py. Domains and levels are explained in
domains.py.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import heapify, heapreplace
from math import ceil

from . import one_per_core
from .cores import Cost, Take, cost, fill
from .domains import KIND, L3, NODE, SOCKET, Level, fewest, joined, most_free_first, split
from .free import Region, count_free, every_share, only, with_free_shares
from .promises import NodeShortfall, Promises


@dataclass(frozen=True)
class Criteria:
    """Holds what the rules need to know about the job and the machine."""

    shares: int
    near: frozenset[int]  # the units that the job prefers
    near_sockets: frozenset[int]
    quiet: bool  # More than half of the machine's cores are idle.
    promises: Promises
    memory_mb: int
    balance: bool  # The job is to have one unit on each core.

    def shortfall(self, region: Region) -> NodeShortfall:
        """Returns the shares and the memory that the region's NUMA nodes lack for the job."""
        return self.promises.shortfall(set(map(NODE, region)), self.shares, self.memory_mb)


def together(free: Region, criteria: Criteria) -> list[int]:
    """Places the job in the fewest NUMA nodes, either with one unit on each core or on whole cores."""
    return balanced(free, criteria) if criteria.balance else compact(free, criteria)


def compact(free: Region, criteria: Criteria) -> list[int]:
    """Places the job's shares as close together as possible, and on idle units if one NUMA node has enough."""
    idle = _idle_units(free)
    # The usual case needs no search: a job inside one block is in one domain at every level.
    blocks = [] if criteria.near else [[block] for block in idle if block.free_shares >= criteria.shares]
    if blocks := [block for block in blocks if not any(criteria.shortfall(block))]:
        return _units_from_best_region(blocks, free, criteria)
    return _units_from_best_region(_closest(_candidate_regions(free, idle, criteria), criteria), free, criteria)


def balanced(free: Region, criteria: Criteria) -> list[int]:
    """Places the job with one unit on each core, in the fewest NUMA nodes."""
    regions = _best_nodes(_candidate_regions(free, _idle_units(free), criteria), criteria)
    return _units(one_per_core.choose(regions, criteria.shares, criteria.promises, criteria.quiet))


def for_memory(free: Region, criteria: Criteria, count: int) -> list[int]:
    """Places the job in equal parts on the `count` NUMA nodes that its memory needs.

    It uses fewer NUMA nodes if the job has fewer than `count` shares, or if fewer than `count` nodes have a free share.
    If no set of that many NUMA nodes has enough free shares, the job is placed by `together` instead.
    """
    nodes = most_free_first(free, NODE)
    count = min(count, len(nodes), criteria.shares)
    most_memory = sorted(nodes, key=lambda node: criteria.shortfall(node).memory_mb)
    regions: Sequence[Region] = [*joined(nodes, count, criteria.shares), *joined(most_memory, count, criteria.shares)]
    if not regions:
        return together(free, criteria)
    regions = _least_lacking(_nearest(regions, criteria) if criteria.near else regions, criteria)
    return _evenly(min(regions, key=lambda region: len(set(map(SOCKET, region)))), criteria, [NODE])


def spread(free: Region, criteria: Criteria) -> list[int]:
    """Places an equal part of the job in each NUMA node, and there in each L3 cache, as far as shares are free."""
    return _evenly(free, criteria, [NODE, L3])


def _evenly(free: Region, criteria: Criteria, levels: Sequence[Level]) -> list[int]:
    """Divides the job evenly among the domains of the first level, and each part among those of the next level.

    A domain with too few free shares gives all that it has, and the others make up the difference. Below the last
    level, each part is placed by `together`.
    """
    if not levels:
        return together(free, criteria)
    domains = most_free_first(free, levels[0])
    units: list[int] = []
    while domains:
        part = min((criteria.shares - len(units)) // len(domains), count_free(domains[-1]))
        domain = domains.pop()
        if part:
            units += _evenly(domain, replace(criteria, shares=part), levels[1:])
    return units


def on_sockets(free: Region, criteria: Criteria, max_sockets: int) -> list[int]:
    """Gives the job idle cores on at most `max_sockets` sockets.

    If those have too few, the job gets all their idle cores, and the rest of its shares elsewhere.
    """
    sockets = most_free_first(with_free_shares(block.idle_cores for block in free), SOCKET)
    regions = list(joined(sockets, min(max_sockets, len(sockets)), criteria.shares))
    if regions:
        return _units_from_best_region(_closest(regions, criteria), free, criteria)
    units = [unit for socket in sockets[:max_sockets] for unit in every_share(socket)]
    others = frozenset().union(*(block.units for block in free)).difference(units)
    return units + compact(only(free, others), replace(criteria, shares=criteria.shares - len(units)))


def least_loaded(loads: Iterable[tuple[int, int]], shares: int, sizes: Mapping[int, int]) -> list[int]:
    """Chooses units from these (unit, load) pairs so that the load stays level, when too few shares are free.

    The job takes more shares of a unit than the unit holds only when no other unit is left.
    """
    # The heap sorts by how often the job has filled the unit, then by the unit's excess load, then by the given order.
    # `own` counts the job's shares on the unit. The entries are plain tuples because those are faster to make.
    queue = [(0, load - sizes[unit], rank, 0, unit) for rank, (unit, load) in enumerate(loads)]
    heapify(queue)
    units = []
    for _ in range(shares if queue else 0):
        _, excess, rank, own, unit = queue[0]
        heapreplace(queue, ((own + 1) // sizes[unit], excess + 1, rank, own + 1, unit))
        units.append(unit)
    return units


def _units(takes: Iterable[Take]) -> list[int]:
    """Returns a list that names the unit of each share that was taken."""
    return [take.unit for take in takes for _ in range(take.shares)]


def _idle_units(free: Region) -> Region:
    return with_free_shares(block.idle_units for block in free)


def _candidate_regions(free: Region, idle: Region, criteria: Criteria) -> list[Region]:
    """Returns the regions to search: the idle units of each NUMA node that has enough for the job.

    If no NUMA node has enough, it returns the free shares of the fewest sockets that hold the job, and all of `free`.
    """
    nodes: list[Region] = [node for node in split(idle, NODE).values() if count_free(node) >= criteria.shares]
    # The NUMA nodes with most free shares may sit on different sockets, so the fewest sockets are searched too.
    return nodes or [*fewest([free], SOCKET, criteria.shares), free]


def _closest(regions: Sequence[Region], criteria: Criteria) -> Sequence[Region]:
    """Narrows the regions to the best NUMA nodes, and then to the fewest sockets, kinds of core and L3 caches.

    Each step keeps only the regions that serve it best, so an earlier step outweighs all later steps.
    """
    regions = _best_nodes(regions, criteria)
    for level in (SOCKET, KIND, L3):
        regions = fewest(regions, level, criteria.shares)
    return regions


def _best_nodes(regions: Sequence[Region], criteria: Criteria) -> Sequence[Region]:
    """Narrows the regions to the fewest NUMA nodes.

    Among those it keeps the nodes nearest to the job's preferred CPUs, and then the nodes where its memory fits best.
    """
    if criteria.near:
        nearby = (only(region, criteria.near) for region in regions)
        regions = [*(region for region in nearby if count_free(region) >= criteria.shares), *regions]
    regions = fewest(regions, NODE, criteria.shares)
    return _least_lacking(_nearest(regions, criteria) if criteria.near else regions, criteria)


def _least_lacking(regions: Sequence[Region], criteria: Criteria) -> list[Region]:
    """Returns the regions whose NUMA nodes lack the fewest shares, and then the least memory, for the job."""
    shortfalls = [criteria.shortfall(region) for region in regions]
    least = min(shortfalls)
    return [region for region, shortfall in zip(regions, shortfalls) if shortfall == least]


def _nearest(regions: Sequence[Region], criteria: Criteria) -> list[Region]:
    """Returns the regions that are nearest to the job's preferred CPUs.

    A region is nearer if more of the job fits on its preferred CPUs. Ties go to a region that has only preferred CPUs,
    and then to a region that lies wholly on the sockets of the preferred CPUs.
    """

    def nearness(region: Region) -> tuple[int, bool, bool]:
        """Returns a score that is higher for a nearer region."""
        near = count_free(only(region, criteria.near))
        return (
            min(near, criteria.shares),
            near == count_free(region),
            criteria.near_sockets.issuperset(map(SOCKET, region)),
        )

    scores = [nearness(region) for region in regions]
    best = max(scores)
    return [region for region, score in zip(regions, scores) if score == best]


def _units_from_best_region(regions: Sequence[Region], free: Region, criteria: Criteria) -> list[int]:
    """Chooses the job's units from the best of these equally close regions.

    If at most half of the machine's cores are idle, a job that fits on one unit is packed beside other jobs. Any other
    job prefers idle cores.
    """
    pack = criteria.shares <= free[0].unit_size and not criteria.quiet
    if not pack:
        regions = _on_idle_cores(regions, criteria.shares) or regions
    return _units(_best_cores(_tightest_first(regions, free, pack), criteria, pack))


def _on_idle_cores(regions: Sequence[Region], shares: int) -> list[Region]:
    """Returns the regions whose idle cores alone hold the shares."""
    return [region for region in regions if sum([block.idle_cores.free_shares for block in region]) >= shares]


def _tightest_first(regions: Sequence[Region], free: Region, pack: bool) -> list[Region]:
    """Returns the regions sorted: those with fast cores first, and then those that the job fits most tightly.

    The tightest fit has the fewest free shares in its NUMA nodes, then in the region itself, and then in its socket.
    That keeps the largest blocks free. With `pack`, a region whose cores have fewer free units comes first, whatever
    its speed and fit.
    """
    free_by_node = {node: count_free(blocks) for node, blocks in split(free, NODE).items()}
    free_by_socket = {socket: count_free(blocks) for socket, blocks in split(free, SOCKET).items()}

    def slack(region: Region) -> tuple[int, ...]:
        return (
            # On a single-threaded core, the job neither shares a core nor breaks up a larger one.
            region[0].max_free_units_per_core if pack else 0,
            max(map(KIND, region)),
            sum([free_by_node[node] for node in set(map(NODE, region))]),
            count_free(region),
            free_by_socket[SOCKET(region[0])],
        )

    return sorted(regions, key=slack)


def _best_cores(regions: Sequence[Region], criteria: Criteria, pack: bool) -> list[Take]:
    """Returns the choice of cores with the lowest cost in any region. Among equals, the earliest region wins."""
    units = ceil(criteria.shares / regions[0][0].unit_size)
    ideal = Cost(0, units, ceil(units / max(block.max_free_units_per_core for region in regions for block in region)))
    tried = []
    for region in regions:
        blocks = sorted(
            region, key=lambda block: (criteria.near.isdisjoint(block.units), block.position.kind, block.free_shares)
        )
        takes = fill([core for block in blocks for core in block.cores], criteria.shares, pack)
        if cost(takes, pack) == ideal:
            return takes
        tried.append(takes)
    return min(tried, key=lambda takes: cost(takes, pack))
