"""Which jobs spill from their crowded homes over the rest of the machine."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from ...topology.model import Cpus
from ..allocator import CpuAllocator
from .balance import JOBS_PER_STEP, Demand

WORTH_IT = 0.1  # of a CPU; nothing spills for a smaller gain
HEAD_START = 1.5  # a job that spills already counts as this much busier, so that equals do not take turns


def spill(allocator: CpuAllocator, demands: Mapping[Hashable, Demand], loans: dict[Hashable, Cpus]) -> Iterator[None]:
    """Adds their loans to `loans`, in short steps. Each gets all the CPUs that no job holds for itself.

    The busiest jobs of a node spill while it has more busy threads than cores and another has fewer. Once no core is
    idle, the same goes for its hardware threads.
    """
    layout = allocator.layout
    nodes_of = {units: layout.nodes_of(units) for units in {home.units for home in allocator.homes.values()}}
    homes = {job: nodes_of[home.units] for job, home in allocator.homes.items()}
    sizes = {job: home.shares for job, home in allocator.homes.items()}
    for count, (job, shares) in enumerate(allocator.jobs.items()):
        homes[job], sizes[job] = layout.nodes_of(shares), len(shares)
        if not count % JOBS_PER_STEP:
            yield None
    # A job that is too new to tell is taken to use what it was promised.
    wanted = {job: demands[job].wanted if job in demands else sizes[job] / allocator.largest_unit for job in homes}
    busy: dict[frozenset[int], float] = dict.fromkeys(sorted(filter(None, set(homes.values())), key=_narrow_first), 0)
    for job, nodes in homes.items():
        if nodes:
            busy[nodes] += wanted[job]
    willing = [job for job in allocator.homes if job in demands and demands[job].may_borrow and wanted[job] > WORTH_IT]
    willing.sort(key=lambda job: -wanted[job] * (HEAD_START if demands[job].borrowed else 1))

    unheld = allocator.cpus_of(unit for unit, load in allocator.load.items() if not load)
    spilled = 0.0
    for room in layout.node_cores, layout.node_threads:
        while True:
            yield None
            excess = _excess(busy, room)
            spare = sum([-each for each in excess.values() if each < 0]) - spilled
            crowded = {nodes for nodes in busy if min(excess[node] for node in nodes) > WORTH_IT / len(nodes)}
            job = next((job for job in willing if homes[job] in crowded), None)
            if job is None or spare <= WORTH_IT:
                break
            willing.remove(job)
            within = demands[job].within
            if loan := (unheld & within() if within else unheld) - allocator.cpus_of(allocator.homes[job].units):
                loans[job] = loan
                spilled += wanted[job]
                busy[homes[job]] -= wanted[job]


def _narrow_first(nodes: frozenset[int]) -> tuple[int, list[int]]:
    return len(nodes), sorted(nodes)


def _excess(busy: Mapping[frozenset[int], float], room: Mapping[int, int]) -> dict[int, float]:
    """The busy threads of each node beyond its room. The kernel levels the nodes of a home that has several."""
    excess = {node: -float(size) for node, size in room.items()}
    for nodes, threads in busy.items():
        lowest = sorted(excess[node] for node in nodes)
        level = min((threads + sum(lowest[:count])) / count for count in range(1, len(lowest) + 1))
        excess.update({node: max(excess[node], level) for node in nodes})
    return excess
