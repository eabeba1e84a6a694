"""How much pinning changed jobs' run times, and how sure that is.

Within each group of like jobs, the mean of log(seconds) of the pinned ones is compared with that of the unpinned. The
groups' differences are averaged, each weighted by how much it can tell.

Machines of one kind still differ, so their jobs are not independent samples. The interval therefore comes from leaving
out one machine at a time (the jackknife). Where each machine is compared only with itself, that difference cancels, and
a twentieth of the jobs is left out at a time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from math import expm1, fsum, sqrt
from statistics import NormalDist, pvariance
from typing import NamedTuple

from .runs import Runs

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
    by_kind = None if same_machine or not any(cell.hardware for cell in runs.cells) else _estimate(runs, False)
    if by_kind and by_kind.change:
        return by_kind
    by_machine = _estimate(runs, True)
    return by_kind if by_kind and not by_machine.change else by_machine


def _estimate(runs: Runs, same_machine: bool) -> Effect:
    groups: dict[Hashable, Sums] = defaultdict(lambda: [0, 0, 0, 0])
    units: dict[tuple[bool, Hashable], dict[Hashable, Sums]] = defaultdict(lambda: defaultdict(lambda: [0, 0]))
    keyed = [
        (cell, (cell.batch, cell.machine if same_machine else cell.hardware or cell.machine)) for cell in runs.cells
    ]
    for cell, key in keyed:
        _add(groups[key], 2 * cell.pinned, runs.cells[cell])
    groups = {key: sums for key, sums in groups.items() if sums[0] and sums[2]}
    machines: tuple[set[str], set[str]] = set(), set()
    for cell, key in keyed:
        if key in groups:
            _add(units[cell.pinned, cell.part if same_machine else cell.machine][key], 0, runs.cells[cell])
            machines[cell.pinned].add(cell.machine)
    jobs = int(sum(sums[0] for sums in groups.values())), int(sum(sums[2] for sums in groups.values()))
    effect = Effect(same_machine, jobs, (len(machines[0]), len(machines[1])), len(groups), None)
    if min(jobs) < MIN_JOBS or min(sum(side == pinned for side, _ in units) for pinned in (False, True)) < MIN_UNITS:
        return effect

    weight, weighted = map(fsum, zip(*map(_contribution, groups.values())))
    without: tuple[list[float], list[float]] = [], []
    for (pinned, _), own in units.items():
        left_weight, left_weighted = weight, weighted
        for group, (count, total) in own.items():
            rest = list(groups[group])
            _add(rest, 2 * pinned, (-count, -total))
            (before, weighted_before), (after, weighted_after) = _contribution(groups[group]), _contribution(rest)
            left_weight, left_weighted = left_weight - before + after, left_weighted - weighted_before + weighted_after
        if left_weight < 1e-6:  # all rests on this one
            return effect
        without[pinned].append(left_weighted / left_weight)
    mean, margin = weighted / weight, _margin(without)
    return effect._replace(change=(expm1(mean), expm1(mean - margin), expm1(min(mean + margin, 50))))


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
