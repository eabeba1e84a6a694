"""Decides which jobs spill: they may run outside their crowded homes, in their NUMA nodes or on the whole machine.

A home is the whole NUMA nodes or L3 caches that a job runs on beside other jobs. A job's reach is the caches that it
may spill to.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate

from ...topology.model import Cpus
from ..allocator import CpuAllocator
from ..layout import Cache
from .budget import JOBS_PER_STEP, Demand

WORTH_IT = 0.1  # No job spills for a gain below this fraction of a CPU.
HEAD_START = 1.5  # A job that is already spilling counts as this much busier, so that equal jobs do not take turns.

Caches = frozenset[Cache]


def spill(
    allocator: CpuAllocator, demands: Mapping[Hashable, Demand], anywhere: bool, loans: dict[Hashable, Cpus]
) -> Iterator[None]:
    """Adds the loans of the jobs that spill to `loans`, and yields between short steps.

    A job that spills gets all the CPUs in its reach that no job holds for itself. A home's jobs spill one by one, the
    busiest first. That goes on while the home has more busy threads than cores, and some cache in reach has cores to
    spare. The same rule is then applied again, counting hardware threads instead of cores.
    """
    layout = allocator.layout
    caches_of = {units: layout.caches_of(units) for units in {home.units for home in allocator.homes.values()}}
    reach = {caches: _reach(allocator, caches, anywhere) for caches in caches_of.values()}
    homes = {job: caches_of[home.units] for job, home in allocator.homes.items()}
    willing = [job for job in homes if job in demands and demands[job].may_borrow and reach[homes[job]] != homes[job]]
    if not willing:
        return
    sizes = {job: home.shares for job, home in allocator.homes.items()}
    for count, (job, shares) in enumerate(allocator.jobs.items()):
        homes[job], sizes[job] = layout.caches_of(shares), len(shares)
        if not count % JOBS_PER_STEP:
            yield None
    # A job that is too new to have been measured is assumed to use what it was promised.
    wanted = {job: demands[job].wanted if job in demands else sizes[job] / allocator.largest_unit for job in homes}
    busy: dict[Caches, float] = defaultdict(float)
    for job, caches in homes.items():
        if caches:
            busy[caches] += wanted[job]
    willing = [job for job in willing if wanted[job] > WORTH_IT]
    willing.sort(key=lambda job: -wanted[job] * (HEAD_START if demands[job].borrowed else 1))

    unheld = {
        cache: [unit for unit in units if not allocator.load[unit]] for cache, units in layout.cache_units.items()
    }
    for capacity in layout.cache_cores, layout.cache_threads:
        while True:
            yield None
            excess = _excess(busy, capacity)
            spare = {caches: -sum([min(excess[cache], 0) for cache in caches]) for caches in set(reach.values())}
            crowded = {home for home in reach if min(excess[cache] for cache in home) > WORTH_IT / len(home)}
            would_gain = (job for job in willing if homes[job] in crowded and spare[reach[homes[job]]] > WORTH_IT)
            job = next(would_gain, None)
            if job is None:
                break
            willing.remove(job)
            offered = allocator.cpus_of(unit for cache in reach[homes[job]] for unit in unheld[cache])
            within = demands[job].within
            if within:
                offered &= within()
            if loan := offered - allocator.cpus_of(allocator.homes[job].units):
                loans[job] = loan
                busy[homes[job]] -= wanted[job]
                busy[homes[job] | layout.caches_of(layout.touching(loan))] += wanted[job]


def _reach(allocator: CpuAllocator, home: Caches, anywhere: bool) -> Caches:
    """Returns the caches that a job may spill to: those of its home's NUMA nodes or, with `anywhere`, all caches."""
    nodes = {node for node, _ in home}
    return frozenset((node, l3) for node, l3 in allocator.layout.cache_units if anywhere or node in nodes)


def _excess(busy: Mapping[Caches, float], capacity: Mapping[Cache, int]) -> dict[Cache, float]:
    """Returns by how much each cache's busy threads exceed its capacity. The result is negative for spare capacity.

    `busy` has the number of busy threads that may run on each set of caches. The kernel is assumed to level that load
    within the set. For example, 10 busy threads on two caches with a capacity of 4 give each an excess of 1.
    """
    excess = {cache: -float(size) for cache, size in capacity.items()}
    for caches in sorted(busy, key=lambda caches: (len(caches), sorted(caches))):
        lowest = accumulate(sorted(excess[cache] for cache in caches))
        level = min((busy[caches] + total) / count for count, total in enumerate(lowest, 1))
        excess.update({cache: max(excess[cache], level) for cache in caches})
    return excess
