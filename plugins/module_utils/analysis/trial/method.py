"""Estimates how much pinning changed the time that the same work takes, with an interval, for `corepin compare`.

1. Alike jobs that started at about the same time, on the same kind of hardware, form a stratum.
2. Each job's figure is divided by its machine's level, which is how that machine did outside the trial.
3. The change is the pinned side's sum over the unpinned side's. In both, each group counts by its core-hours.
4. Jobs of one machine are not independent, so the interval comes from leaving out each machine (the jackknife).
5. That is done for run time and for the CPU time delivered. The run time counts, unless the jobs' length is fixed.

Mean logarithms would be steadier than sums. But they count a short job as much as a long one, so they show a gain where
many short jobs gain a little and the few that hold the core-hours lose. Nothing in an ad need tell those jobs apart.
"""

from __future__ import annotations

from array import array
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from math import exp, expm1, inf, log, sqrt
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from ...intervals import students_t
from ..history.run import COMPLETED
from ..history.samples import LOSSES, Sample, Samples
from .groups import Group, is_busy, lengths, quantile
from .sides import split

MIN_JOBS = 30  # on each side
MIN_UNITS = 3  # The jackknife needs this many machines, or periods, on each side.
# A stretch of time is measured in turns. A turn ends when the next job starts on another machine.
TURNS_OF_THE_POOL, TURNS_OF_A_GROUP = 30, 16
PERIODS = 10  # A comparison of before and after cuts each side into this many periods.
LONGEST = 0.95  # the quantile of run time up to which jobs are compared before and after
MIN_BASELINE_JOBS = 5
FITTING_ROUNDS = 8
PRIOR_JOBS = 20  # A group of fewer jobs is taken to be split between the sides much as the whole pool is.
USUAL_GAP = 0.02  # Two racks of the same hardware usually differ this much in speed.
BORROWED_UNITS = 4  # With more, one odd machine among three would pass for an effect.
HIGH_CONFIDENCE = 0.997
ROUNDING = 1e-9

Strata = dict[Group, list[list[Sample]]]  # Each stratum has jobs of both sides.
Unit = tuple[bool, Hashable]  # The jackknife leaves out one unit at a time: a side's machine, or its period.


class Measure(NamedTuple):
    """A Measure says what jobs are compared by: their run time, or else their `figure`, which is a rate."""

    is_run_time: bool
    lower_is_better: bool

    @property
    def value(self) -> Callable[[Sample], float]:
        return attrgetter("seconds" if self.is_run_time else "figure")

    def usable(self, jobs: Iterable[Sample]) -> list[Sample]:
        """Returns the jobs that have this measure. A running job has a run time, which is at least its time so far."""
        sure = (job for job in jobs if not job.may_be_pinned)
        if self.is_run_time:
            return [job for job in sure if job.outcome not in LOSSES]
        return [job for job in sure if job.outcome == COMPLETED and job.figure is not None]


BY_RUN_TIME, BY_CPU_TIME = Measure(True, lower_is_better=True), Measure(False, lower_is_better=False)


class Estimate(NamedTuple):
    """An Estimate holds the logarithm of the pinned side's time over the unpinned side's, and its standard error."""

    middle: float
    error: float
    freedom: float

    def margin(self, confidence: float = 0.95) -> float:
        return students_t(self.freedom, confidence) * self.error

    def sign(self, confidence: float = 0.95) -> int:
        """Returns 1 if pinned jobs took longer, -1 if they took less time, and 0 if the interval includes zero."""
        direction = 1 if self.middle > 0 else -1
        return 0 if abs(self.middle) <= self.margin(confidence) + ROUNDING else direction

    def changes(self) -> tuple[float, float, float]:
        """Returns the estimate and the interval's two ends, where -0.1 is a tenth less."""
        middle, low, high = (expm1(min(max(self.middle + side * self.margin(), -30), 30)) for side in (0, -1, 1))
        return middle, low, high


# Step 1: the strata.


def side_by_side(samples: Samples, groups: Sequence[Group]) -> Strata:
    """Returns the strata of jobs that ran at the same time on different machines, and sets each job's weight.

    A job's weight is the other side's share of the starts around it, so that both sides cover the same hours. A job
    gets no weight if only its own side started jobs then, or if it started too near an end of the history.
    """
    for group in groups:
        for job in group.runs:
            job.weight = group.opens <= job.start <= group.closes
    for jobs in _by_hardware(filter(attrgetter("weight"), samples.all)):
        pinned = list(filter(attrgetter("pinned"), jobs))
        pinning = set(map(attrgetter("machine"), pinned))
        for job in jobs:  # What a machine ran just before or after the trial does not make it an unpinned machine.
            job.weight = job.machine not in pinning or pinned[0].start <= job.start <= pinned[-1].start
        for stretch in _stretches(list(filter(attrgetter("weight"), jobs)), TURNS_OF_THE_POOL):
            pinned_share = fmean(map(attrgetter("pinned"), stretch))
            for job in stretch:
                job.weight = 1 - pinned_share if job.pinned else pinned_share
    return _with_both_sides(
        {group: _by_hardware_and_time(filter(attrgetter("weight"), group.runs)) for group in groups}
    )


def before_and_after(samples: Samples, groups: Sequence[Group]) -> Strata:
    """Returns the strata for --same-machine, each with the alike jobs of one machine, and sets each job's weight.

    The end of the history hides long jobs of the later side only, so the longest are left out on both sides.
    """
    strata = {}
    for group in groups:
        longest = max(quantile(lengths(side), LONGEST) for side in split(group.runs, attrgetter("pinned")).values())
        first, last = samples.first_end - quantile(lengths(group.runs), 0), samples.last_end - longest
        for job in group.runs:
            job.weight = first <= job.start <= last and (job.outcome != COMPLETED or job.seconds <= longest)
        strata[group] = split(filter(attrgetter("weight"), group.runs), attrgetter("machine")).values()
    return _with_both_sides(strata)


def jobs_in(strata: Strata) -> Iterator[Sample]:
    return chain.from_iterable(chain.from_iterable(strata.values()))


def _by_hardware(jobs: Iterable[Sample]) -> Iterable[list[Sample]]:
    return split(jobs, attrgetter("hardware")).values()


def _by_hardware_and_time(jobs: Iterable[Sample]) -> Iterable[list[Sample]]:
    """Splits jobs into lists that have the same hardware and started at about the same time."""
    return [stretch for kind in _by_hardware(jobs) for stretch in _stretches(kind, TURNS_OF_A_GROUP)]


def _stretches(jobs: list[Sample], turns: int) -> Iterator[list[Sample]]:
    """Cuts jobs, in the order of their starts, into stretches in which the machine changes about `turns` times."""
    first = taken = 0
    for at in range(1, len(jobs) - turns // 2):
        taken += jobs[at].machine is not jobs[at - 1].machine
        # Jobs that started in the same second stay together, since a history sorts them by their length.
        if taken >= turns and jobs[at].start > jobs[at - 1].start:
            yield jobs[first:at]
            first, taken = at, 0
    if jobs:
        yield jobs[first:]


def _with_both_sides(strata: Mapping[Group, Iterable[list[Sample]]]) -> Strata:
    """Returns only the strata that have both pinned and unpinned jobs."""
    kept = {
        group: [jobs for jobs in sets if 0 < sum(map(attrgetter("pinned"), jobs)) < len(jobs)]
        for group, sets in strata.items()
    }
    return {group: sets for group, sets in kept.items() if sets}


# Step 2: the machines' levels.


def _levels(groups: Sequence[Group], measure: Measure) -> dict[str, float]:
    """Returns each machine's level: how its jobs' values compare with those of alike jobs on the same hardware.

    It uses only unpinned jobs that are not compared (weight 0), and fits machines and stretches of time in turn.
    """
    stretches = []
    named: set[str] = set()
    for group in groups:
        unused = (job for job in group.runs if group.opens <= job.start <= group.closes and not job.weight)
        weight = group.mean_core_seconds()
        for jobs in _by_hardware_and_time(
            job for job in measure.usable(unused) if measure.value(job) and not job.pinned
        ):
            if weight and len(set(machines := [job.machine for job in jobs])) > 1:
                stretches.append((weight, machines, array("d", map(log, map(measure.value, jobs)))))
                named.update(machines if jobs[0].hardware else ())
    counts = Counter(machine for _, machines, _ in stretches for machine in machines)
    logs, noises = dict.fromkeys(counts, 0.0), {}
    for _ in range(FITTING_ROUNDS):
        sums = {machine: [0.0] * 3 for machine in counts}
        for weight, machines, values in stretches:
            residuals = [value - logs[machine] for machine, value in zip(machines, values)]
            usual = fmean(residuals)
            for machine, residual in zip(machines, residuals):
                (weights, gaps, squares), gap = sums[machine], weight * (residual - usual)
                sums[machine] = [weights + weight, gaps + gap, squares + gap**2]
        for machine, (weight, gaps, squares) in sums.items():
            logs[machine], noises[machine] = logs[machine] + gaps / weight, squares / weight**2
    known = [machine for machine, count in counts.items() if count >= MIN_BASELINE_JOBS]
    pinning = {job.machine for group in groups for job in group.runs if job.pinned}
    trust = _trust({machine: logs[machine] for machine in known if machine in named}, noises, pinning)
    return {machine: exp(logs[machine] * (trust if machine in named else 1)) for machine in known}


def _trust(logs: dict[str, float], noises: dict[str, float], pinning: set[str]) -> float:
    """Returns how far the levels of named hardware count. `noises` are the variances that chance gives the logarithms.

    A level takes a true gap between the sides out, and brings its own noise in. So it counts by the share that the gap
    has of both. The gap is taken to be the usual one, plus whatever the levels show beyond twice their standard error.
    """
    sides = [side for side in (logs.keys() & pinning, logs.keys() - pinning) if side]
    means = [fmean(logs[machine] for machine in side) for side in sides] or [0]
    noise = sum(noises[machine] / len(side) ** 2 for side in sides for machine in side)
    squared_gap = USUAL_GAP**2 + max((means[0] - means[-1]) ** 2 - 4 * noise, 0)
    return squared_gap / (squared_gap + noise)


# Steps 3 and 4: the sums, and their jackknife.


class Terms:
    """Terms holds three sums over some strata: their weight, the pinned side's time and the unpinned side's.

    `losses` has what each sum loses if the jackknife leaves one unit out. It has nothing to do with lost jobs.
    """

    def __init__(self) -> None:
        self.total = [0.0] * 3
        self.losses: dict[Unit, list[float]] = defaultdict(lambda: [0.0] * 3)
        self.scatter = [0.0, 0.0]  # the sum of squares that each side's losses would have if its units were alike

    def add_stratum(self, units: dict[Unit, list[float]], lower_is_better: bool) -> None:
        """Adds a stratum, which is given as each unit's sum of weights and sum of weighted values.

        If a higher figure is better, the sides change places: twice the figure is half the time for the same work.
        """
        sides = {False: [0.0, 0.0], True: [0.0, 0.0]}
        for (pinned, _), (weight, values) in units.items():
            sides[pinned][0] += weight
            sides[pinned][1] += values
        whole = _paired(sides[lower_is_better], sides[not lower_is_better])
        _add(self.total, whole)
        for unit, (weight, values) in units.items():
            pinned, loss = unit[0], self.losses[unit]
            own, other = (sides[pinned][0] - weight, sides[pinned][1] - values), sides[not pinned]
            rest = _paired(own, other) if pinned == lower_is_better else _paired(other, own)
            loss[0] += whole[0] - rest[0]
            loss[1] += (above := whole[1] - rest[1])
            loss[2] += (below := whole[2] - rest[2])
            self.scatter[pinned] += (above - below) ** 2

    def add(self, other: Terms, scale: float = 1) -> None:
        _add(self.total, other.total, scale)
        for unit, (weight, above, below) in other.losses.items():
            loss = self.losses[unit]
            loss[0] += scale * weight
            loss[1] += scale * above
            loss[2] += scale * below
        _add(self.scatter, other.scatter, scale**2)

    @property
    def units_differ(self) -> bool:
        """Returns whether most of the error comes from differences between units, which more jobs cannot reduce."""
        return sum((loss[1] - loss[2]) ** 2 for loss in self.losses.values()) > 3 * sum(self.scatter)

    def estimate(self) -> Estimate | None:
        """Returns the jackknife estimate, or None if a side has too few units or one unit has all the weight."""
        variances, sizes = [], []
        for side in (False, True):
            losses = [loss for (pinned, _), loss in self.losses.items() if pinned == side]
            if len(losses) < MIN_UNITS or max(loss[0] for loss in losses) > (1 - 1e-6) * self.total[0]:
                return None
            without = [_log_ratio([all_ - lost for all_, lost in zip(self.total, loss)]) for loss in losses]
            mean = fmean(without)
            variances.append((1 - 1 / len(without)) * sum((each - mean) ** 2 for each in without))
            sizes.append(max(sum(loss[0] for loss in losses) ** 2 / sum(loss[0] ** 2 for loss in losses), 2))
        variance, freedoms = 0.0, []
        for side in (False, True):
            # A few units estimate their own spread poorly, so a small side borrows from the other side's spread.
            own = sizes[side] - 1
            borrowed = min(max(sizes[not side] - sizes[side], 0), BORROWED_UNITS)
            scale = max(sizes[not side] / sizes[side], self.scatter[side] / (self.scatter[not side] or inf))
            variance += (own * variances[side] + borrowed * scale * variances[not side]) / (own + borrowed)
            freedoms.append(own + borrowed)
        # Welch's degrees of freedom, from the variances that units of these weights should have. The variances that
        # they do have would overstate it just when a few machines happen to agree.
        freedom = sum(1 / size for size in sizes) ** 2 / sum(1 / size**2 / df for size, df in zip(sizes, freedoms))
        return Estimate(_log_ratio(self.total), sqrt(variance), min(freedom, sum(sizes) - 2))


def _paired(above: Sequence[float], below: Sequence[float]) -> Sequence[float]:
    """Returns the joint weight of two sides, and each side's mean multiplied by that weight."""
    if above[0] < ROUNDING or below[0] < ROUNDING:
        return 0, 0, 0
    share = below[0] / (above[0] + below[0])
    return above[0] * share, above[1] * share, below[1] * (1 - share)


def _add(sums: list[float], more: Sequence[float], scale: float = 1) -> None:
    for at, term in enumerate(more):
        sums[at] += scale * term


def _log_ratio(terms: Sequence[float]) -> float:
    least = ROUNDING * terms[0]
    return log(max(terms[1], least) / max(terms[2], least))


def _periods(strata: Strata) -> Callable[[Sample], Hashable]:
    """Returns a function that gives a job's period, which is a tenth of its side's jobs in order of their starts."""
    borders = {}
    for pinned, jobs in split(jobs_in(strata), attrgetter("pinned")).items():
        starts = sorted(job.start for job in jobs)
        borders[pinned] = [starts[len(starts) * at // PERIODS] for at in range(1, PERIODS)]
    # Without dates, the last digit of the run time deals the jobs out as good as at random.
    return lambda job: bisect(borders[job.pinned], job.start) if job.start else int(job.seconds) % PERIODS


class Reading:
    """A Reading compares the sides by one measure. New strata invalidate it, since the jobs store their weights."""

    def __init__(self, strata: Strata, groups: Sequence[Group], measure: Measure, same_time: bool) -> None:
        self.measure = measure
        self.levels = _levels(groups, measure) if same_time else {}
        self._unit = attrgetter("machine") if same_time else _periods(strata)

        def comparable(jobs: list[Sample]) -> list[Sample]:
            """Returns the usable jobs, except on machines that have neither named hardware nor a level."""
            return [job for job in measure.usable(jobs) if job.hardware or job.machine in self.levels or not same_time]

        self.strata = _with_both_sides({group: map(comparable, sets) for group, sets in strata.items()})
        # Two sides of equal weight carry as much information as a quarter of their sum.
        self._usual_weight = fmean([job.weight for job in jobs_in(self.strata)] or [0]) / 4
        self.changes: dict[Group, float] = {}  # each group's change, as a logarithm

    def terms(self, groups: Iterable[Group], core_hours: Callable[[Group], float]) -> Terms:
        """Returns the terms of these groups, each weighted by its core-hours, and records each group's change."""
        whole = Terms()
        for group in filter(self.strata.__contains__, groups):
            terms, jobs = self._terms_of(self.strata[group]), sum(map(len, self.strata[group]))
            weight_of_a_job = (terms.total[0] + PRIOR_JOBS * self._usual_weight) / (jobs + PRIOR_JOBS)
            whole.add(terms, core_hours(group) / (jobs * weight_of_a_job))
            self.changes[group] = _log_ratio(terms.total)
        return whole

    def _terms_of(self, strata: list[list[Sample]]) -> Terms:
        terms, value_of = Terms(), self.measure.value
        everyone = list(chain(*strata))
        mean, mean_seconds = fmean(list(map(value_of, everyone))) or 1, fmean([job.seconds for job in everyone])
        for jobs in strata:
            units: dict[Unit, list[float]] = {}
            for job in jobs:
                # A rate counts for as long as its job ran.
                weight = job.weight if self.measure.is_run_time else job.weight * job.seconds / mean_seconds
                sums = units.setdefault((job.pinned, self._unit(job)), [0, 0])
                sums[0] += weight
                sums[1] += weight * value_of(job) / mean / self.levels.get(job.machine, 1)
            terms.add_stratum(units, self.measure.lower_is_better)
        return terms


# Step 5: run time, or CPU time.


def _is_of_fixed_length(by_run_time: Terms, by_cpu_time: Terms) -> bool:
    """Returns whether the run time of these jobs is independent of the CPU time that they get, as with pilots.

    Their CPU time then has either changed far more than their run time, or it varies far more.
    """
    time, cpu = by_run_time.estimate(), by_cpu_time.estimate()
    if not (time and cpu):
        return False
    if cpu.sign(HIGH_CONFIDENCE) and abs(cpu.middle) > 2 * abs(time.middle):
        return abs(cpu.middle - time.middle) > time.margin()
    return cpu.error > 2 * time.error and not time.sign(HIGH_CONFIDENCE)


class Effect:
    """An Effect is the change for all groups together. `readings` has the user's measure, or run time and CPU time."""

    def __init__(self, readings: Sequence[Reading], core_hours: Callable[[Group], float]) -> None:
        first, last = readings[0], readings[-1]
        self.judged_by = {group: first for group in first.strata if core_hours(group)}
        self._whole, self._alone = Terms(), [Terms() for _ in readings]
        # The clusters of one kind of work are judged together. So are all the kinds that show nothing by themselves.
        rest, rest_terms = [], [Terms() for _ in readings]
        for _, members in groupby(list(self.judged_by), attrgetter("work")):
            family = list(members)
            terms = [reading.terms(family, core_hours) for reading in readings]
            for alone, part in zip(self._alone, terms):
                alone.add(part)
            if last is first or not is_busy(family):
                self._whole.add(terms[0])
            elif _is_of_fixed_length(*terms):
                self._judge_by(family, last, terms[-1])
            else:
                rest += family
                for sums, part in zip(rest_terms, terms):
                    sums.add(part)
        chosen = -1 if rest and _is_of_fixed_length(*rest_terms) else 0
        self._judge_by(rest, readings[chosen], rest_terms[chosen])

        self.compared = {
            group: reading.strata[group] for group, reading in self.judged_by.items() if group in reading.strata
        }
        sides = split(jobs_in(self.compared), attrgetter("pinned"))
        self.jobs = [len(sides[side]) for side in (False, True)]
        self.machines = [len({job.machine for job in sides[side]}) for side in (False, True)]
        self.estimate = self._whole.estimate() if min(self.jobs) >= MIN_JOBS else None
        self.estimates_alone = [terms.estimate() for terms in self._alone]
        self.units_differ = self._whole.units_differ

    def _judge_by(self, groups: list[Group], reading: Reading, terms: Terms) -> None:
        self.judged_by.update(dict.fromkeys(groups, reading))
        self._whole.add(terms)
