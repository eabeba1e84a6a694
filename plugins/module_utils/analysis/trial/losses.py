"""Tests whether the pinned or the unpinned side lost more jobs. If so, its completed jobs are no fair sample.

A job is lost if it failed, or was removed, held or evicted. method.py explains strata.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import sqrt
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from ...intervals import students_t
from ..history.samples import EVICTED, LOSSES, Sample
from .method import Strata, jobs_in

CONFIDENCE = 0.997  # This is high because up to seven tests are made.
CONFIRMATION = 0.95
MIN_LOST_JOBS = 5
MIN_GAP = 0.005  # A smaller difference between the sides' loss rates is ignored.
MIN_FREEDOM = 10  # With fewer machines than this, chance among the jobs is the larger source of error.
BLACK_HOLE_JOBS = 10


class Imbalance(NamedTuple):
    pinned: bool  # the side that lost more
    outcome: str
    rates: tuple[float, float]  # the fractions of the unpinned and of the pinned jobs that were lost


class _Excess:
    """An _Excess measures how many more jobs a machine lost than was usual in its strata."""

    def __init__(self) -> None:
        self.weight = self.excess = self.variance = 0.0


Sides = tuple[dict[str, _Excess], dict[str, _Excess]]  # the unpinned and the pinned machines, by name


def black_holes(runs: list[Sample]) -> set[str]:
    """Returns the machines that lose most of their jobs, while nearly all other machines of their side do not."""
    jobs = Counter(map(attrgetter("pinned", "machine"), runs))
    lost = Counter((run.pinned, run.machine) for run in runs if run.outcome in LOSSES)
    found = set()
    for side in {pinned for pinned, _ in lost}:
        rates = {name: lost[pinned, name] / count for (pinned, name), count in jobs.items() if pinned == side}
        limit = (1 + median(rates.values())) / 2
        holes = {name for name, rate in rates.items() if rate > limit and lost[side, name] >= BLACK_HOLE_JOBS}
        if len(holes) <= max(1, len(rates) // 10):
            found |= holes
    return found


def imbalance(strata: Strata) -> Imbalance | None:
    """Returns the significant imbalance with the highest loss rate, or None. One on the pinned side comes first."""
    return max(_imbalances(strata), default=None, key=lambda each: (each.pinned, max(each.rates)))


def _imbalances(strata: Strata) -> Iterator[Imbalance]:
    """Yields an Imbalance for each kind of loss that is significantly more common on one side."""
    runs = list(jobs_in(strata))
    lost = Counter((run.outcome, run.pinned) for run in runs if run.outcome in LOSSES)
    pinned = sum(map(attrgetter("pinned"), runs))
    sizes = len(runs) - pinned, pinned
    for outcome in LOSSES:
        if max(lost[outcome, False], lost[outcome, True]) >= MIN_LOST_JOBS:
            rates = lost[outcome, False] / sizes[False], lost[outcome, True] / sizes[True]
            for side, worst in _worse_sides(strata, outcome, CONFIDENCE).items():
                # One bad machine says nothing of pinning, so the side must also be worse without it.
                if lost[outcome, side] >= MIN_LOST_JOBS and side in _worse_sides(strata, outcome, CONFIRMATION, worst):
                    yield Imbalance(side, outcome, rates)
    yield from _evicted_from_pinned_machines(runs, sizes)


def _worse_sides(strata: Strata, outcome: str, confidence: float, ignored: str = "") -> dict[bool, str]:
    """Returns the sides (True is pinned) that lost significantly more jobs to `outcome`, without the machine `ignored`.

    Each side maps to the name of its worst machine, or to "" if the side has fewer than three machines.
    """
    found = {}
    for machines in _excesses(strata, outcome, ignored):
        for side in (False, True):
            if _is_worse(list(machines[side].values()), list(machines[not side].values()), confidence):
                worst = max((each.excess, name) for name, each in machines[side].items())[1]
                found[side] = worst if len(machines[side]) > 2 else ""
    return found


def _excesses(strata: Strata, outcome: str, ignored: str) -> tuple[Sides, Sides]:
    """Returns two tallies of each machine's excess losses. One counts all jobs alike, and one by their core-hours.

    Many lost short jobs show only in the first, and a few lost long ones only in the second.
    """
    by_jobs: Sides = defaultdict(_Excess), defaultdict(_Excess)
    by_hours: Sides = defaultdict(_Excess), defaultdict(_Excess)
    for group, sets in strata.items():
        size = group.mean_core_seconds() or 1
        for stratum in sets:
            if len(jobs := [run for run in stratum if run.machine != ignored]) < 2:
                continue
            usual = sum(run.weight for run in jobs if run.outcome == outcome) / sum(run.weight for run in jobs)
            variance = usual * (1 - usual) * len(jobs) / (len(jobs) - 1)
            for run in jobs:
                for sides, weight in ((by_jobs, run.weight), (by_hours, run.weight * size)):
                    machine = sides[run.pinned][run.machine]
                    machine.weight += weight
                    if usual:
                        machine.excess += weight * ((run.outcome == outcome) - usual)
                        machine.variance += weight**2 * variance
    return by_jobs, by_hours


def _is_worse(side: list[_Excess], other: list[_Excess], confidence: float) -> bool:
    """Returns whether the loss rate of `side` exceeds that of `other` by over MIN_GAP, and by over a t-test's margin.

    The margin is widened if the machines of one side differ more than chance would explain.
    """
    if not (side and other):
        return False
    rates, variance, squares = [], 0.0, []
    for machines in (side, other):
        weight = sum(each.weight for each in machines)
        rates.append(rate := sum(each.excess for each in machines) / weight)
        variance += sum(each.variance for each in machines) / weight**2
        squares += [(each.excess - rate * each.weight) ** 2 / each.variance for each in machines if each.variance]
    spread = max(sum(squares) / max(len(squares) - 2, 1), 1)
    margin = students_t(max(len(squares) - 2, MIN_FREEDOM), confidence) * sqrt(variance * spread)
    return rates[0] - rates[1] > max(margin, MIN_GAP)


def _evicted_from_pinned_machines(runs: list[Sample], sizes: tuple[int, int]) -> Iterator[Imbalance]:
    """Yields an Imbalance if too many of the jobs that ran again on unpinned machines came from pinned machines.

    An ad names only the last machine, but a job that ran again on an unpinned machine keeps its earlier pin status.
    """
    moved = [run for run in runs if run.outcome == EVICTED and not run.pinned]
    came_over = sum(bool(run.says_pinned) for run in moved)
    if came_over >= MIN_LOST_JOBS:
        pinned_share = sizes[True] / sum(sizes)
        # The factor allows for jobs that ran three times or more, and so had more chances to get the status.
        expected = 1.5 * pinned_share * len(moved)
        if came_over > expected + students_t(len(moved), CONFIDENCE) * sqrt(expected * (1 - pinned_share)):
            rates = (len(moved) - came_over) / sizes[False], came_over / sizes[True]
            unpinned, pinned = (min(rate / (1 - pinned_share), 1) for rate in rates)
            yield Imbalance(True, EVICTED, (unpinned, pinned))
