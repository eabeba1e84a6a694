"""Play runs under one rule, and measure how close together each job's CPUs are."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from ..placement.allocator import CpuAllocator
from ..topology.model import Cpus, Topology
from .history import Run
from .simulation import Ours, Stock

LEVELS = ("NUMA nodes", "L3 domains", "cores")


@dataclass
class Score:
    """At each start, every running job with several CPUs is one sample."""

    samples: int = 0
    tight: Counter[str] = field(default_factory=Counter)  # samples in the fewest domains, by level
    moves: int = 0
    moves_across: int = 0


class Yardstick:
    """How few domains of each level an empty machine needs for a job."""

    def __init__(self, topology: Topology, empty: CpuAllocator) -> None:
        self._topology = topology
        self._domain: dict[str, dict[int, int]] = {}
        self._capacities: dict[str, list[int]] = {}  # of the largest domain, the two largest, and so on
        for level, groups in zip(LEVELS, (topology.numa_domains, topology.l3s, topology.cores)):
            domain = self._domain[level] = _index(groups, topology.online)
            shares = Counter(domain[unit] for unit, size in empty.size.items() for _ in range(size))
            self._capacities[level] = list(accumulate(sorted(shares.values(), reverse=True)))

    def tight_levels(self, shares: Sequence[int]) -> list[str]:
        return [
            level
            for level, domain in self._domain.items()
            if len({domain[cpu] for cpu in shares}) <= bisect_left(self._capacities[level], len(shares)) + 1
        ]

    def nodes(self, shares: Sequence[int]) -> list[int]:
        return self._topology.nodes_of(shares)


def events(runs: Sequence[Run]) -> Iterator[tuple[int, bool]]:
    """The index of a run, and whether it starts. Within one second, jobs end before others take their place."""
    timed = []
    for index, run in enumerate(runs):
        is_instant = run.end == run.start
        timed += [(run.start, 1 if is_instant else 2, index, False), (run.end, 1 if is_instant else 0, index, True)]
    return ((index, not ends) for *_, index, ends in sorted(timed))


def fitting(runs: Sequence[Run], capacity: int) -> list[Run]:
    """Without those that would overbook the machine."""
    admitted: set[int] = set()
    for index, starts in events(runs):
        if starts and runs[index].cpus <= capacity:
            admitted.add(index)
            capacity -= runs[index].cpus
        elif index in admitted:
            capacity += runs[index].cpus
    return [runs[index] for index in sorted(admitted)]


def measure(runs: Sequence[Run], rule: Ours | Stock, yardstick: Yardstick) -> Score:
    score = Score()
    nodes: dict[Hashable, list[int]] = {}
    tight: dict[Hashable, list[str]] = {}  # of the running jobs with several CPUs
    for index, starts in events(runs):
        if not starts:
            rule.end(index)
            del nodes[index]
            tight.pop(index, None)
            continue
        for job, shares in rule.start(index, runs[index].cpus, runs[index].limits).items():
            before, nodes[job] = nodes.get(job), yardstick.nodes(shares)
            score.moves += before is not None
            score.moves_across += before not in (None, nodes[job])
            if len(shares) > 1:
                tight[job] = yardstick.tight_levels(shares)
        score.samples += len(tight)
        score.tight.update(level for levels in tight.values() for level in levels)
    return score


def _index(groups: Sequence[Cpus], cpus: Cpus) -> dict[int, int]:
    """CPUs in no group count as one more."""
    return {**dict.fromkeys(cpus, -1), **{cpu: number for number, group in enumerate(groups) for cpu in group}}
