"""Simulates a node on which jobs start and end, under corepin's placement or under HTCondor's.

A unit is the hardware thread or core that a job can get. A home is the whole NUMA nodes or L3 caches that a job runs on
beside other jobs.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from ...placement.allocator import CpuAllocator
from ...placement.assignment import assign
from ...placement.lending.budget import Demand
from ...placement.lending.loans import lend
from ...placement.make_room.decision import make_room
from ...placement.make_room.movable import MoveLimits
from ...placement.preferences import Preferences
from ...placement.request import CONFINES, FILLS, Request, Shares
from ...topology.model import Cpus

Answer = dict[Hashable, Shares]
"""An answer has the new CPUs of each job that a start has placed or moved, or the CPUs that each job borrows."""


class ReplayedJob(NamedTuple):
    """Holds what placement needs to know about a job from a trace or a history."""

    cpus: int
    memory_mb: int = 0
    used_mb: int = 0  # the memory that would follow the job to another NUMA node
    placement: str = ""  # the job's CpuPlacement
    max_sockets: int = 0
    universe: float | None = None
    has_gpus: bool = False
    gpus: tuple[Cpus, ...] = ()  # the local CPUs of each GPU; a history does not record them

    def preferences(self, fill: str) -> Preferences:
        return Preferences.of(fill, self.placement, self.max_sockets, self.universe, self.has_gpus)


class Rules(NamedTuple):
    """Holds the role's options that decide how jobs are placed."""

    confine: str = CONFINES[0]
    fill: str = FILLS[0]
    make_room: bool = False
    lend: str | None = None


class CorepinNode:
    """Simulates a node that places jobs as the corepin service does."""

    def __init__(self, allocator: CpuAllocator, rules: Rules) -> None:
        self.allocator, self.rules = allocator, rules
        self._jobs: dict[Hashable, ReplayedJob] = {}
        self._moves: Counter[Hashable] = Counter()

    def runs(self, name: Hashable) -> bool:
        """Returns whether a job of this name is running."""
        return name in self._jobs

    def start(self, name: Hashable, job: ReplayedJob) -> Answer:
        """Places a new job, and returns its CPUs together with the new CPUs of any jobs that moved aside."""
        request = job.preferences(self.rules.fill).request(job.cpus, job.memory_mb, gpus=job.gpus)
        self._jobs[name] = job
        moves: Answer = {}

        def place(request: Request) -> Shares:
            if not self.rules.make_room:
                return self.allocator.place(request)
            shares, moved = make_room(self.allocator, request, self._limits)
            moves.update(moved)
            return shares

        assigned = assign(self.allocator, request, self.rules.confine, place)
        if assigned.has_home:
            self.allocator.hold_home(name, assigned.cpus, job.cpus, job.memory_mb)
            return {name: tuple(sorted(assigned.cpus))}
        self._moves.update(list(moves))
        answer = {name: assigned.shares, **moves}
        for holder, held in answer.items():
            self.allocator.hold(holder, held, self._jobs[holder].memory_mb)
        return answer

    def cpus_of(self, answered: Shares) -> Cpus:
        """Returns all hardware threads that a job's entry in an `Answer` stands for.

        If whole cores are counted, the entry names only the first thread of each core.
        """
        return self.allocator.cpus_of(answered)

    def loans(self, wanted: Mapping[Hashable, float]) -> Answer:
        """Returns the CPUs that each job would borrow, given how many CPUs each job would keep busy."""
        if not self.rules.lend:
            return {}
        rights = {name: self._jobs[name].preferences(self.rules.fill) for name in wanted}
        demands = {
            name: Demand(cpus, rights[name].borrows_under(self.rules.lend), rights[name].may_lend)
            for name, cpus in wanted.items()
        }
        loans = lend(self.allocator, demands, self.rules.lend == "anywhere")
        return {name: tuple(sorted(cpus)) for name, cpus in loans.items()}

    def end(self, name: Hashable) -> None:
        self.allocator.release(name)
        del self._jobs[name], self._moves[name]

    def _limits(self, name: Hashable) -> MoveLimits | None:
        """Returns what a move of the job must respect, or None if the job must not move."""
        job = self._jobs[name]
        preferences = job.preferences(self.rules.fill)
        return (
            MoveLimits(job.used_mb, self._moves[name], None, preferences.is_balanced) if preferences.movable else None
        )


class StockNode:
    """Simulates HTCondor's ASSIGN_CPU_AFFINITY. For each slot CPU it takes the least used CPU, lowest number first."""

    def __init__(self, cpus: Iterable[int]) -> None:
        self._use = dict.fromkeys(sorted(cpus), 0)
        self._held: Answer = {}

    @classmethod
    def like(cls, ours: CpuAllocator) -> StockNode:
        """Returns a simulated node with as many CPUs as the allocator has units.

        Even when HTCondor counts cores instead of threads, it takes the lowest CPU numbers.
        """
        return cls(sorted(ours.layout.cpus)[: len(ours.load)])

    def start(self, name: Hashable, job: ReplayedJob) -> Answer:
        """Places a new job, and returns its CPUs."""
        self._held[name] = tuple(self._take() for _ in range(job.cpus))
        return {name: self._held[name]}

    def cpus_of(self, answered: Shares) -> Cpus:
        return frozenset(answered)

    def loans(self, wanted: Mapping[Hashable, float]) -> Answer:
        """Returns no loans, since HTCondor does not lend CPUs."""
        return {}

    def end(self, name: Hashable) -> None:
        for cpu in self._held.pop(name):
            self._use[cpu] -= 1

    def _take(self) -> int:
        """Books the least used CPU, and returns its number."""
        cpu = min(self._use, key=self._use.__getitem__)
        self._use[cpu] += 1
        return cpu
