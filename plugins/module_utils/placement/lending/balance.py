"""How much time each unit has to spare, and how much each job is short of, while no CPU is lent."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from ...topology.model import Cpus
from ..allocator import CpuAllocator

NOTHING = 0.005  # of a CPU
JOBS_PER_STEP = 100


class Demand(NamedTuple):
    wanted: float
    may_borrow: bool = True
    may_lend: bool = True
    within: Callable[[], Cpus] | None = None  # the CPUs that a loan must lie in; asked only of a job that is short
    borrowed: Cpus = frozenset()  # its loan so far


class Balance:
    """A job's demand is taken to fall evenly on its shares."""

    def __init__(self, allocator: CpuAllocator) -> None:
        self.shares = dict(allocator.jobs)
        self._homes = list(allocator.homes.values())
        self._width = {unit: len(threads) for unit, threads in allocator.layout.threads.items()}
        self.load = dict.fromkeys(self._width, 0.0)
        self.spare: dict[int, float] = {}  # by unit, of those that may be lent
        self.short: dict[Hashable, float] = {}  # by job, of those that may borrow

    def weigh(self, demands: Mapping[Hashable, Demand]) -> Iterator[None]:
        """In short steps."""
        kept: set[int] = set().union(*{home.units for home in self._homes})  # their load is unknown
        load, parts = self.load, {}  # what each share of a job wants
        for count, (job, shares) in enumerate(self.shares.items()):
            demand = demands.get(job)
            if demand is None or not demand.may_lend:
                kept.update(shares)
            if demand and shares:
                part = demand.wanted / len(shares)
                for unit in shares:
                    load[unit] += part
                if demand.may_borrow:
                    parts[job] = part
            if not count % JOBS_PER_STEP:
                yield None
        # Where the unit is a core, one busy thread is enough for its owner to keep it all.
        self.spare = {
            unit: self._width[unit] * (1 - load)
            for unit, load in self.load.items()
            if load < 1 - NOTHING and unit not in kept
        }
        excess = {unit: load - self._width[unit] for unit, load in self.load.items() if load > self._width[unit]}
        # The hungriest job of a crowded unit borrows for all: what it runs elsewhere, it leaves to the others.
        crowded = (job for job in parts if not excess.keys().isdisjoint(self.shares[job]))
        for count, job in enumerate(sorted(crowded, key=lambda job: -demands[job].wanted)):
            short = 0.0
            for unit in self.shares[job]:
                if excess.get(unit):
                    short += (taken := min(parts[job], excess[unit]))
                    excess[unit] -= taken
            for unit in self.shares[job] if short else ():  # time to spare on its own units needs no loan
                if unit in self.spare:
                    short -= (taken := min(short, self.spare[unit]))
                    self.spare[unit] -= taken
            if short > NOTHING:
                self.short[job] = short
            if not count % JOBS_PER_STEP:
                yield None
