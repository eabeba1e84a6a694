"""How much pinning changed jobs' run times, and how sure that is.

Within each group of like jobs, the mean of log(seconds) of the pinned ones is compared with that of the unpinned. The
groups' differences are averaged, each weighted by how much it can tell.

Machines of one kind still differ, so their jobs are not independent samples. The interval therefore comes from leaving
out one machine at a time (the jackknife). Where each machine is compared only with itself, that difference cancels, and
a twentieth of the jobs is left out at a time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from math import expm1, sqrt
from statistics import NormalDist, pvariance
from typing import NamedTuple

from .runs import Run, Runs

MIN_JOBS = 30  # on each side
MIN_UNITS = 3
CONFIDENCE = 0.95

Sums = list[float]  # the count and the sum of the unpinned jobs, and then of the pinned


class Effect(NamedTuple):
    same_machine: bool
    jobs: tuple[int, int]  # unpinned and pinned, that had others to be compared with
    machines: tuple[int, int]
    groups: int
    # In run time, where -0.1 is a tenth less: the estimate, and the interval's two ends. None if the data are too few.
    change: tuple[float, float, float] | None


def estimate(runs: Runs, same_machine: bool = False) -> Effect:
    """Where too few machines of one kind are known, each is compared with itself."""
    by_kind = None if same_machine or not any(run.hardware for run in runs.all) else _estimate(runs, False)
    if by_kind and by_kind.change:
        return by_kind
    by_machine = _estimate(runs, True)
    return by_kind if by_kind and not by_machine.change else by_machine


def _estimate(runs: Runs, same_machine: bool) -> Effect:
    groups, jobs, total = 0, [0, 0], [0.0, 0.0]  # the total is of the groups' contributions
    machines: tuple[set[str], set[str]] = set(), set()
    # What the total would lose without each unit, which is a machine or a part of the jobs.
    losses: dict[tuple[bool, Hashable], list[float]] = defaultdict(lambda: [0, 0])
    for group in _groups(runs, same_machine):
        sums: Sums = [0, 0, 0, 0]
        units: dict[tuple[bool, Hashable], Sums] = defaultdict(lambda: [0, 0])
        for run in group:
            _add(sums, 2 * run.pinned, (1, run.log_seconds))
            _add(units[run.pinned, run.part if same_machine else run.machine], 0, (1, run.log_seconds))
            jobs[run.pinned] += 1
            machines[run.pinned].add(run.machine)
        groups += 1
        _add(total, 0, whole := _contribution(sums))
        for (pinned, unit), (count, log_seconds) in units.items():
            rest = list(sums)
            _add(rest, 2 * pinned, (-count, -log_seconds))
            _add(losses[pinned, unit], 0, [before - after for before, after in zip(whole, _contribution(rest))])
    effect = Effect(same_machine, (jobs[0], jobs[1]), (len(machines[0]), len(machines[1])), groups, None)
    if min(jobs) < MIN_JOBS or min(sum(side == pinned for side, _ in losses) for pinned in (False, True)) < MIN_UNITS:
        return effect

    weight, weighted = total
    without: tuple[list[float], list[float]] = [], []
    for (pinned, _), (lost_weight, lost_weighted) in losses.items():
        if weight - lost_weight < 1e-6:  # all rests on this one
            return effect
        without[pinned].append((weighted - lost_weighted) / (weight - lost_weight))
    mean, margin = weighted / weight, _margin(without)
    return effect._replace(change=(expm1(mean), expm1(mean - margin), expm1(min(mean + margin, 50))))


def _groups(runs: Runs, same_machine: bool) -> Iterator[list[Run]]:
    """Those of like jobs that have both pinned and unpinned ones."""
    for _, batch in groupby(runs.all, lambda run: (run.access_point, run.cluster, run.cpus)):
        groups = defaultdict(list)
        for run in batch:
            groups[run.machine if same_machine else run.hardware or run.machine].append(run)
        yield from (group for group in groups.values() if len({run.pinned for run in group}) == 2)


def _add(sums: Sums, at: int, more: Sequence[float]) -> None:
    sums[at] += more[0]
    sums[at + 1] += more[1]


def _contribution(sums: Sums) -> tuple[float, float]:
    """A group's weight, and its difference times that weight."""
    unpinned, unpinned_total, pinned, pinned_total = sums
    if not (unpinned and pinned):
        return 0, 0
    weight = unpinned * pinned / (unpinned + pinned)
    return weight, weight * (pinned_total / pinned - unpinned_total / unpinned)


def _margin(without: Sequence[Sequence[float]]) -> float:
    """Half the interval, from each side's estimates with one unit left out.

    Welch's rule gives the degrees of freedom, from the variances that sides of these sizes should have. Those that they
    do have would overstate it just when a few machines happen to agree.
    """
    variance = sum((len(side) - 1) * pvariance(side) for side in without)
    sizes = list(map(len, without))
    freedom = sum(1 / size for size in sizes) ** 2 / sum(1 / size**2 / (size - 1) for size in sizes)
    return _students_t(freedom) * sqrt(variance)


def _students_t(freedom: float) -> float:
    """By the Cornish-Fisher series, which is within 3% from two degrees of freedom on."""
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    terms = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    return float(sum(term / freedom**power for power, term in enumerate(terms)))
