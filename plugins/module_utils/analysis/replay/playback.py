"""Plays a history's runs on a simulated node, and scores the placements.

A job is tight at a level, such as NUMA nodes, if it is on no more of them than it needs; see locality.py. Work and
crowding are defined in speed.py.
"""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import compress

from ...placement.allocator import CpuAllocator
from ..history import ticker
from .history import ReplayedRun
from .locality import LocalityBaseline
from .simulation import Answer, CorepinNode, StockNode
from .speed import Model

MOMENTS = 200  # Speed, crowding and memory are sampled at this many moments.


@dataclass
class Score:
    """Holds the sums from which comparison.py computes one column of its table."""

    # At each start, every running job with several CPUs is one sample.
    samples: int = 0
    tight: Counter[str] = field(default_factory=Counter)  # samples in the fewest domains, by level
    moves: int = 0
    moves_across: int = 0  # moves to another NUMA node
    # The remaining fields are sums over the sampled moments.
    work: float = 0
    unpinned_work: float = 0
    busy: float = 0
    crowded: float = 0  # the crowding, weighted by `busy`
    memory_mb: int = 0
    fitting_mb: int = 0  # the part of `memory_mb` that the jobs' own NUMA nodes hold


def events(runs: Sequence[ReplayedRun]) -> Iterator[tuple[int, bool]]:
    """Yields the starts and ends in order of time, each as the index of its run and whether it is a start.

    If a run ends at the time at which another starts, the end comes first. Of runs that start together, those that take
    no time come first.
    """
    order = sorted(range(len(runs)), key=lambda index: runs[index].end != runs[index].start)
    order.sort(key=lambda index: runs[index].start)
    ends: list[tuple[float, int]] = []
    for index in order:
        while ends and ends[0][0] <= runs[index].start:
            yield heappop(ends)[1], False
        yield index, True
        heappush(ends, (runs[index].end, index))
    yield from ((index, False) for _, index in sorted(ends))


def runs_that_fit(runs: Sequence[ReplayedRun], capacity: int) -> list[ReplayedRun]:
    """Returns the runs without those that would overbook a machine of this many slot CPUs."""
    admitted = [False] * len(runs)
    for index, starts in events(runs):
        if starts and runs[index].job.cpus <= capacity:
            admitted[index] = True
            capacity -= runs[index].job.cpus
        elif admitted[index]:
            capacity += runs[index].job.cpus
    return list(compress(runs, admitted))


def moments(runs: Sequence[ReplayedRun]) -> Iterator[float]:
    """Yields `MOMENTS` times that are spread evenly over the periods in which at least one job runs."""
    spans: list[tuple[float, float]] = []
    for start, end, *_ in sorted(runs, key=lambda run: run.start):
        if spans and start <= spans[-1][1]:
            start, end = spans[-1][0], max(spans.pop()[1], end)
        spans.append((start, end))
    step = sum(end - start for start, end in spans) / MOMENTS
    ahead = step / 2
    for start, end in spans:
        while ahead < end - start:
            yield start + ahead
            ahead += step
        ahead -= end - start


class Playback:
    """Plays the same runs on several simulated nodes, so that their scores can be compared."""

    def __init__(self, runs: Sequence[ReplayedRun], baseline: LocalityBaseline, empty: CpuAllocator) -> None:
        self._runs, self._baseline, self._empty, self._model = runs, baseline, empty, Model(empty.layout)

    def score(self, node: CorepinNode | StockNode, title: str = "") -> Score:
        """Plays all runs on the simulated node, and returns its score. `title` names it in the progress line."""
        score, due = Score(), deque(moments(self._runs))
        running: dict[Hashable, ReplayedRun] = {}
        held: Answer = {}
        tight: dict[Hashable, list[str]] = {}  # the tight levels of each running job with several CPUs
        steps = ticker.counting(events(self._runs), f"of {2 * len(self._runs):,} starts and ends replayed for {title}")
        for index, starts in steps:
            run = self._runs[index]
            while due and due[0] < (run.start if starts else run.end):
                due.popleft()
                self._sample(score, node, running, held)
            if not starts:
                node.end(index)
                del running[index], held[index]
                tight.pop(index, None)
                continue
            running[index] = run
            for name, cpus in node.start(index, run.job).items():
                if name in held:
                    score.moves += 1
                    score.moves_across += (
                        self._baseline.count_by_node(held[name]).keys() != self._baseline.count_by_node(cpus).keys()
                    )
                held[name] = cpus
                if running[name].job.cpus > 1:
                    tight[name] = self._baseline.tight_levels(cpus, running[name].job)
            score.samples += len(tight)
            score.tight.update(level for levels in tight.values() for level in levels)
        return score

    def _sample(
        self, score: Score, node: CorepinNode | StockNode, running: Mapping[Hashable, ReplayedRun], held: Answer
    ) -> None:
        """Adds the present moment's memory, work and crowding to the score."""
        self._count_memory(score, running, held)
        wanted = {name: run.job.cpus if run.wanted is None else run.wanted for name, run in running.items()}
        if busy := sum(wanted.values()):
            own = {name: node.cpus_of(cpus) for name, cpus in held.items()}
            loans = node.loans(wanted)
            score.work += self._model.work({name: own[name].union(loans.get(name, ())) for name in own}, wanted)
            score.unpinned_work += self._model.unpinned_work(wanted)
            score.busy += busy
            score.crowded += busy * self._model.crowding(own, wanted)

    def _count_memory(self, score: Score, running: Mapping[Hashable, ReplayedRun], held: Answer) -> None:
        """Adds the running jobs' memory to the score, and how much of it fits into their own NUMA nodes."""
        promises = self._empty.promises.copy()
        for name, cpus in held.items():
            job = running[name].job
            promises.add(name, self._baseline.count_by_node(cpus), job.cpus, job.memory_mb)
        score.memory_mb += sum(promises.memory_mb.values())
        score.fitting_mb += sum(
            min(size, promises.size_mb.get(numa_node, 0)) for numa_node, size in promises.memory_mb.items()
        )
