"""Works out how much CPU time each unit has to spare, and how much each job lacks, while no CPU is lent.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit. Time is counted in
CPUs. Jobs with a home, which share whole NUMA nodes or caches, are left to spill.py.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from ...topology.model import Cpus
from ..allocator import CpuAllocator

NOTHING = 0.005  # Less than this fraction of a CPU counts as no time at all.
JOBS_PER_STEP = 100


class Demand(NamedTuple):
    """Says how much CPU time a job wants, and whether the job takes part in lending."""

    wanted: float  # the number of CPUs that the job would keep busy
    may_borrow: bool = True
    may_lend: bool = True
    # This returns the CPUs that a loan must lie in. It is called only for a job that lacks CPU time.
    within: Callable[[], Cpus] | None = None
    borrowed: Cpus = frozenset()  # the CPUs that the job borrows at present


class TimeBudget:
    """Holds the spare CPU time of each unit and the shortage of each job, once `compute` has run.

    A job's demand is assumed to fall evenly on its shares.
    """

    def __init__(self, allocator: CpuAllocator) -> None:
        self.shares = dict(allocator.jobs)
        self._homes = list(allocator.homes.values())
        self._thread_count = {unit: len(threads) for unit, threads in allocator.layout.threads.items()}
        self.load = dict.fromkeys(self._thread_count, 0.0)
        self.spare: dict[int, float] = {}  # spare CPU time of each unit that may be lent
        self.shortage: dict[Hashable, float] = {}  # missing CPU time of each job that may borrow

    def compute(self, demands: Mapping[Hashable, Demand]) -> Iterator[None]:
        """Fills in `load`, `spare` and `shortage`. It yields now and then, so that the service can do urgent work."""
        # The units of homes are not lent, since their load is unknown.
        not_lendable: set[int] = set().union(*{home.units for home in self._homes})
        load = self.load
        wanted_per_share = {}  # for each job that may borrow, the CPU time that each of its shares wants
        for count, (job, shares) in enumerate(self.shares.items()):
            demand = demands.get(job)
            if demand is None or not demand.may_lend:
                not_lendable.update(shares)
            if demand and shares:
                part = demand.wanted / len(shares)
                for unit in shares:
                    load[unit] += part
                if demand.may_borrow:
                    wanted_per_share[job] = part
            if not count % JOBS_PER_STEP:
                yield None
        # Where the unit is a core, one busy thread is enough for its owner to keep it all.
        self.spare = {
            unit: self._thread_count[unit] * (1 - load)
            for unit, load in self.load.items()
            if load < 1 - NOTHING and unit not in not_lendable
        }
        excess = {
            unit: load - self._thread_count[unit] for unit, load in self.load.items() if load > self._thread_count[unit]
        }
        # On an overloaded unit, the shortage is charged to the job with the highest demand first. When that job
        # borrows, it leaves more of the unit to the others.
        crowded = (job for job in wanted_per_share if not excess.keys().isdisjoint(self.shares[job]))
        for count, job in enumerate(sorted(crowded, key=lambda job: -demands[job].wanted)):
            shortage = 0.0
            for unit in self.shares[job]:
                if excess.get(unit):
                    shortage += (taken := min(wanted_per_share[job], excess[unit]))
                    excess[unit] -= taken
            for unit in self.shares[job] if shortage else ():  # Spare time on its own units needs no loan.
                if unit in self.spare:
                    shortage -= (taken := min(shortage, self.spare[unit]))
                    self.spare[unit] -= taken
            if shortage > NOTHING:
                self.shortage[job] = shortage
            if not count % JOBS_PER_STEP:
                yield None
