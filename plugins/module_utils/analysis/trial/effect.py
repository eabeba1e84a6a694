"""How much pinning changed the time that the same work takes, and how sure that is.

Each group counts by its core-hours. There are two estimates of the change. The one from sums of run times is the
change in core-hours itself, but a few long jobs can sway it. The one from logarithms is steadier, and is right if
pinning changes long and short jobs alike. It is used unless the sums contradict it.

Machines of one kind still differ, so their jobs are not independent samples. The interval therefore comes from leaving
out one unit at a time (the jackknife), which is a machine, or a period where each machine is compared with itself.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from math import expm1, log, sqrt
from operator import attrgetter
from typing import NamedTuple

from ...intervals import students_t
from ..history.runs import Run
from .groups import Group
from .matching import Matching, has_both_sides, runs_in

MIN_JOBS = 30  # on each side
MIN_UNITS = 3
ROUNDING = 1e-9
PRIOR_JOBS = 20  # a group of fewer jobs is taken to be split between the sides much as the whole pool is
ZERO = 0.01  # of a group's mean, which stands in for a figure of 0 in a logarithm
CONTRADICTION = 0.99  # how sure it must be that the two estimates differ
MUCH_NARROWER = 0.7

Unit = tuple[bool, Hashable]  # a side, and a unit of that side
# What some jobs tell: their weight, and times that weight the difference of the sides' mean logarithms, the pinned
# side's mean time and the unpinned side's.
Terms = Sequence[float]


class Estimate(NamedTuple):
    """In logarithms of the pinned side's time over the unpinned side's."""

    middle: float
    margin: float

    @property
    def sign(self) -> int:
        """It is 0 if the interval includes no change."""
        return (self.middle - self.margin > ROUNDING) - (self.middle + self.margin < -ROUNDING)

    def changes(self) -> tuple[float, float, float]:
        """The estimate and the interval's two ends, where -0.1 is a tenth less."""
        middle, low, high = (expm1(min(max(self.middle + side * self.margin, -30), 30)) for side in (0, -1, 1))
        return middle, low, high


class GroupTerms:
    """The terms of some groups, and what they would lose without each unit."""

    def __init__(self) -> None:
        self.total = [0.0] * 4
        self.losses: dict[Unit, list[float]] = defaultdict(lambda: [0.0] * 4)
        self.scatter = 0.0  # the sum of squares that the losses would have if all units were alike

    def add(self, other: GroupTerms, scale: float) -> None:
        _add(self.total, other.total, scale)
        for unit, loss in other.losses.items():
            _add(self.losses[unit], loss, scale)
        self.scatter += scale**2 * other.scatter

    @property
    def units_differ(self) -> bool:
        """Whether most of the uncertainty comes from the units, so that more jobs on the same ones will not help."""
        return sum(loss[1] ** 2 for loss in self.losses.values()) > 3 * self.scatter

    def estimate(self) -> Estimate | None:
        """None if a side has too few units, or if all rests on one."""
        without = {unit: [all_ - lost for all_, lost in zip(self.total, loss)] for unit, loss in self.losses.items()}
        sides = [[rest for (pinned, _), rest in without.items() if pinned == side] for side in (False, True)]
        if min(map(len, sides)) < MIN_UNITS or min(rest[0] for rest in without.values()) < 1e-6 * self.total[0]:
            return None
        freedom = _freedom([[self.total[0] - rest[0] for rest in side] for side in sides])
        logs, sums = ([list(map(way, side)) for side in sides] for way in (_from_logs, _from_sums))
        steady = Estimate(_from_logs(self.total), students_t(freedom) * _error(logs))
        exact = Estimate(_from_sums(self.total), students_t(freedom) * _error(sums))
        gaps = [[one - other for one, other in zip(*side)] for side in zip(logs, sums)]
        contradicts = abs(exact.middle - steady.middle) > students_t(freedom, CONTRADICTION) * _error(gaps)
        is_opposite = steady.sign * exact.middle < 0
        return exact if contradicts or is_opposite or exact.margin < MUCH_NARROWER * steady.margin else steady


class Effect:
    """`core_hours` says how much each group counts."""

    def __init__(self, matching: Matching, core_hours: Callable[[Group], float]) -> None:
        self._matching = matching
        self.compared: dict[Group, list[list[Run]]] = {}
        for group, strata in matching.strata.items():
            measured = list(filter(has_both_sides, map(group.measured, strata)))
            if measured and core_hours(group):
                self.compared[group] = measured
        sides: tuple[list[Run], list[Run]] = [], []
        for run in self.runs():
            sides[run.pinned].append(run)
        self.jobs = [len(side) for side in sides]
        self.machines = [len({run.machine for run in side}) for side in sides]
        self.by_group: dict[Group, float] = {}  # in logarithms, as an estimate is
        whole = GroupTerms()
        # Two sides of equal weight tell as much as a quarter of their sum.
        usual_weight = sum(map(attrgetter("weight"), self.runs())) / (4 * sum(self.jobs) or 1)
        for group, strata in self.compared.items():
            group_terms, jobs = self.terms_of(group), sum(map(len, strata))
            weight_of_a_job = (group_terms.total[0] + PRIOR_JOBS * usual_weight) / (jobs + PRIOR_JOBS)
            whole.add(group_terms, core_hours(group) / (jobs * weight_of_a_job))
            self.by_group[group] = _from_sums(group_terms.total)
        self.estimate = whole.estimate() if min(self.jobs) >= MIN_JOBS else None
        self.units_differ = whole.units_differ

    def runs(self) -> Iterable[Run]:
        return runs_in(self.compared)

    def terms_of(self, group: Group) -> GroupTerms:
        strata, (_, unit_of, levels, *_) = self.compared[group], self._matching
        value_of = group.value
        mean = sum(map(value_of, chain(*strata))) / sum(map(len, strata)) or 1
        group_terms = GroupTerms()
        for jobs in strata:
            units: dict[Unit, list[float]] = {}
            for run in jobs:
                value = value_of(run) / mean / (levels[run.machine, group.by_run_time] if levels else 1)
                sums = units.setdefault((run.pinned, unit_of(run)), [0, 0, 0])
                sums[0] += run.weight
                sums[1] += run.weight * log(value or ZERO)
                sums[2] += run.weight * value
            _add_stratum(group_terms, units, group.lower_is_better)
        return group_terms


def _add_stratum(group_terms: GroupTerms, units: dict[Unit, list[float]], lower_is_better: bool) -> None:
    """Each unit has its sums of weights, of weighted logarithms and of weighted values.

    Where a higher figure is better, the sides change places: twice the figure is half the time for the same work.
    """
    above: list[float] = [0, 0, 0]
    below: list[float] = [0, 0, 0]
    for (pinned, _), (weight, logs, values) in units.items():
        side = above if pinned == lower_is_better else below
        side[0] += weight
        side[1] += logs
        side[2] += values
    whole = _terms(above, below)
    _add(group_terms.total, whole)
    for unit, (weight, logs, values) in units.items():
        side = above if unit[0] == lower_is_better else below
        others = side[0] - weight, side[1] - logs, side[2] - values
        rest = _terms(others, below) if side is above else _terms(above, others)
        loss = group_terms.losses[unit]
        loss[0] += whole[0] - rest[0]
        loss[1] += whole[1] - rest[1]
        loss[2] += whole[2] - rest[2]
        loss[3] += whole[3] - rest[3]
        group_terms.scatter += (whole[1] - rest[1]) ** 2


def _terms(above: Sequence[float], below: Sequence[float]) -> Terms:
    (weight, logs, values), (other_weight, other_logs, other_values) = above, below
    if weight < ROUNDING or other_weight < ROUNDING:
        return 0, 0, 0, 0
    share = other_weight / (weight + other_weight)
    other_share = 1 - share
    return weight * share, logs * share - other_logs * other_share, values * share, other_values * other_share


def _add(sums: list[float], more: Terms, scale: float = 1) -> None:
    for at, term in enumerate(more):
        sums[at] += scale * term


def _from_logs(terms: Terms) -> float:
    return terms[1] / terms[0]


def _from_sums(terms: Terms) -> float:
    least = ROUNDING * terms[0]
    return log(max(terms[2], least) / max(terms[3], least))


def _error(sides: Iterable[Sequence[float]]) -> float:
    """The standard error, from each side's estimates with one unit left out."""
    variance = 0.0
    for side in sides:
        mean = sum(side) / len(side)
        variance += (1 - 1 / len(side)) * sum((each - mean) ** 2 for each in side)
    return sqrt(variance)


def _freedom(sides: Iterable[Sequence[float]]) -> float:
    """Welch's degrees of freedom, from the variances that units of these weights should have.

    The variances that they do have would overstate it just when a few machines happen to agree.
    """
    sizes = [max(sum(weights) ** 2 / sum(weight**2 for weight in weights), 2) for weights in sides]
    return sum(1 / size for size in sizes) ** 2 / sum(1 / size**2 / (size - 1) for size in sizes)
