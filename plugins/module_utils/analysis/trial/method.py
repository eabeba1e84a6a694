"""Estimates how much pinning changed the time that the same work takes, with an interval, for `corepin compare`.

1. Alike jobs that started at about the same time, on the same kind of hardware, form a stratum.
2. Each job's figure is divided by its machine's baseline, which is how that machine did outside the trial.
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
        """Returns the jobs that can be compared by this measure. A job whose side is uncertain never can.

        Run time takes completed jobs, and running jobs with their time so far. A figure takes only the completed jobs
        that have it.
        """
        sure = (job for job in jobs if not job.may_be_pinned)
        if self.is_run_time:
            return [job for job in sure if job.outcome not in LOSSES]
        return [job for job in sure if job.outcome == COMPLETED and job.figure is not None]


BY_RUN_TIME, BY_CPU_TIME = Measure(True, lower_is_better=True), Measure(False, lower_is_better=False)


class Estimate(NamedTuple):
    """An Estimate holds the logarithm of the pinned side's time over the unpinned side's, and its standard error."""

    log_ratio: float
    error: float
    freedom: float

    def margin(self, confidence: float = 0.95) -> float:
        """Returns half the width of the confidence interval around `log_ratio`."""
        return students_t(self.freedom, confidence) * self.error

    def sign(self, confidence: float = 0.95) -> int:
        """Returns 1 if pinned jobs took longer, -1 if they took less time, and 0 if the interval includes zero."""
        direction = 1 if self.log_ratio > 0 else -1
        return 0 if abs(self.log_ratio) <= self.margin(confidence) + ROUNDING else direction

    def changes(self) -> tuple[float, float, float]:
        """Returns the estimate and the interval's two ends, where -0.1 is a tenth less."""
        change, low, high = (expm1(min(max(self.log_ratio + side * self.margin(), -30), 30)) for side in (0, -1, 1))
        return change, low, high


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
    strata = {group: _by_hardware_and_time(filter(attrgetter("weight"), group.runs)) for group in groups}
    return _with_both_sides(strata)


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


# Step 2: the machines' baselines.


def _baselines(groups: Sequence[Group], measure: Measure) -> dict[str, float]:
    """Returns each machine's baseline: how its jobs' values compare with those of alike jobs on the same hardware.

    By run time, a baseline of 1.05 means that jobs take 5% longer there. Only unpinned jobs that are not compared
    (weight 0) are used, and a machine with fewer than MIN_BASELINE_JOBS of them gets no baseline. Each round of the fit
    finds the usual value in each stretch of time, and then how far each machine lies from those values.
    """
    stretches = []
    named: set[str] = set()
    for group in groups:
        unused = (job for job in group.runs if group.opens <= job.start <= group.closes and not job.weight)
        weight = group.mean_core_seconds()
        unpinned = (job for job in measure.usable(unused) if measure.value(job) and not job.pinned)
        for jobs in _by_hardware_and_time(unpinned):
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
    shrinkage = _shrinkage({machine: logs[machine] for machine in known if machine in named}, noises, pinning)
    return {machine: exp(logs[machine] * (shrinkage if machine in named else 1)) for machine in known}


def _shrinkage(logs: dict[str, float], noises: dict[str, float], pinning: set[str]) -> float:
    """Returns a factor from 0 to 1 that scales the logarithms of the baselines. Noisy baselines get a small one.

    `logs` has each machine's logarithm, `noises` has its variance, and `pinning` names the machines of the pinned side.

    Dividing by baselines removes a true gap in speed between the two sides' machines, but adds the baselines' own
    noise. So the factor is the squared gap, divided by the sum of the squared gap and the noise. The gap is taken to be
    USUAL_GAP, plus whatever the baselines show beyond twice their standard error.
    """
    sides = [side for side in (logs.keys() & pinning, logs.keys() - pinning) if side]
    means = [fmean(logs[machine] for machine in side) for side in sides] or [0]
    noise = sum(noises[machine] / len(side) ** 2 for side in sides for machine in side)
    squared_gap = USUAL_GAP**2 + max((means[0] - means[-1]) ** 2 - 4 * noise, 0)
    return squared_gap / (squared_gap + noise)


# Steps 3 and 4: the sums, and their jackknife.


class RatioSums(NamedTuple):
    """RatioSums add up the pinned side's time as the numerator, the unpinned side's, and the jobs' weight."""

    weight: float = 0
    numerator: float = 0
    denominator: float = 0

    def plus(self, other: RatioSums, scale: float = 1) -> RatioSums:
        weight, numerator, denominator = other
        return RatioSums(
            self.weight + scale * weight, self.numerator + scale * numerator, self.denominator + scale * denominator
        )

    def log_ratio(self) -> float:
        least = ROUNDING * self.weight
        return log(max(self.numerator, least) / max(self.denominator, least))


class Jackknife:
    """A Jackknife holds the sums over some strata, and for each unit the part that they would lose without it."""

    def __init__(self) -> None:
        self.total = RatioSums()
        self.parts: dict[Unit, RatioSums] = defaultdict(RatioSums)
        self.scatter = {False: 0.0, True: 0.0}  # the sum of squares of each side's parts, if its units were alike

    def add_stratum(self, units: dict[Unit, list[float]], lower_is_better: bool) -> None:
        """Adds a stratum, which is given as each unit's sum of weights and sum of weighted values.

        If a higher figure is better, the sides change places: twice the figure is half the time for the same work.
        """
        sides = {False: [0.0, 0.0], True: [0.0, 0.0]}
        for (pinned, _), (weight, values) in units.items():
            sides[pinned][0] += weight
            sides[pinned][1] += values
        whole = _paired(sides[lower_is_better], sides[not lower_is_better])
        self.total = self.total.plus(whole)
        for unit, (weight, values) in units.items():
            pinned = unit[0]
            own, other = (sides[pinned][0] - weight, sides[pinned][1] - values), sides[not pinned]
            part = whole.plus(_paired(own, other) if pinned == lower_is_better else _paired(other, own), -1)
            self.parts[unit] = self.parts[unit].plus(part)
            self.scatter[pinned] += (part.numerator - part.denominator) ** 2

    def add(self, other: Jackknife, scale: float = 1) -> None:
        self.total = self.total.plus(other.total, scale)
        for unit, part in other.parts.items():
            self.parts[unit] = self.parts[unit].plus(part, scale)
        for side, scatter in other.scatter.items():
            self.scatter[side] += scale**2 * scatter

    @property
    def units_differ(self) -> bool:
        """Returns whether most of the error comes from differences between units, which more jobs cannot reduce."""
        squares = sum((part.numerator - part.denominator) ** 2 for part in self.parts.values())
        return squares > 3 * sum(self.scatter.values())

    def estimate(self) -> Estimate | None:
        """Returns the jackknife estimate, or None if a side has too few units or one unit has all the weight."""
        variances, sizes = [], []
        for side in (False, True):
            parts = [part for (pinned, _), part in self.parts.items() if pinned == side]
            if len(parts) < MIN_UNITS or max(part.weight for part in parts) > (1 - 1e-6) * self.total.weight:
                return None
            without = [self.total.plus(part, -1).log_ratio() for part in parts]
            mean = fmean(without)
            variances.append((1 - 1 / len(without)) * sum((each - mean) ** 2 for each in without))
            sizes.append(max(sum(part.weight for part in parts) ** 2 / sum(part.weight**2 for part in parts), 2))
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
        return Estimate(self.total.log_ratio(), sqrt(variance), min(freedom, sum(sizes) - 2))


def _paired(above: Sequence[float], below: Sequence[float]) -> RatioSums:
    """Returns the RatioSums of one stratum, with the side `above` as the numerator and `below` as the denominator.

    Each side is given as its sum of weights and its sum of weighted values. For sums of weights a and b, both sides'
    means are multiplied by the same weight, a * b / (a + b). If a side has no weight, the stratum counts for nothing.
    """
    if above[0] < ROUNDING or below[0] < ROUNDING:
        return RatioSums()
    share = below[0] / (above[0] + below[0])
    return RatioSums(above[0] * share, above[1] * share, below[1] * (1 - share))


def _periods(strata: Strata) -> Callable[[Sample], Hashable]:
    """Returns a function that gives a job's period, which is a tenth of its side's jobs in order of their starts."""
    borders = {}
    for pinned, jobs in split(jobs_in(strata), attrgetter("pinned")).items():
        starts = sorted(job.start for job in jobs)
        borders[pinned] = [starts[len(starts) * at // PERIODS] for at in range(1, PERIODS)]
    # Without dates, the last digit of the run time deals the jobs out as good as at random.
    return lambda job: bisect(borders[job.pinned], job.start) if job.start else int(job.seconds) % PERIODS


class MeasureComparison:
    """A MeasureComparison compares the pinned with the unpinned jobs by one measure.

    With `same_time`, the strata come from `side_by_side` and the jackknife leaves out machines. Otherwise they come
    from `before_and_after`, and it leaves out periods. Both functions overwrite the jobs' weights, so a comparison must
    not be used after either has been called again.
    """

    def __init__(self, strata: Strata, groups: Sequence[Group], measure: Measure, same_time: bool) -> None:
        self.measure = measure
        self.baselines = _baselines(groups, measure) if same_time else {}
        self._unit = attrgetter("machine") if same_time else _periods(strata)

        def comparable(jobs: list[Sample]) -> list[Sample]:
            """Returns the usable jobs, except on machines that have neither named hardware nor a baseline."""
            usable = measure.usable(jobs)
            return [job for job in usable if job.hardware or job.machine in self.baselines] if same_time else usable

        self.strata = _with_both_sides({group: map(comparable, sets) for group, sets in strata.items()})
        # Two sides of equal weight carry as much information as a quarter of their sum.
        self._usual_weight = fmean([job.weight for job in jobs_in(self.strata)] or [0]) / 4
        self.changes: dict[Group, float] = {}  # each group's change, as a logarithm

    def jackknife(self, groups: Iterable[Group], core_hours: Callable[[Group], float]) -> Jackknife:
        """Returns the sums of these groups, each weighted by its core-hours, and records each group's change."""
        whole = Jackknife()
        for group in filter(self.strata.__contains__, groups):
            sums, jobs = self._jackknife_of(self.strata[group]), sum(map(len, self.strata[group]))
            weight_of_a_job = (sums.total.weight + PRIOR_JOBS * self._usual_weight) / (jobs + PRIOR_JOBS)
            whole.add(sums, core_hours(group) / (jobs * weight_of_a_job))
            self.changes[group] = sums.total.log_ratio()
        return whole

    def _jackknife_of(self, strata: list[list[Sample]]) -> Jackknife:
        """Returns the sums of one group's strata, with each value relative to the group's mean."""
        sums, value_of = Jackknife(), self.measure.value
        everyone = list(chain(*strata))
        mean, mean_seconds = fmean(list(map(value_of, everyone))) or 1, fmean([job.seconds for job in everyone])
        for jobs in strata:
            units: dict[Unit, list[float]] = {}
            for job in jobs:
                # A rate counts for as long as its job ran.
                weight = job.weight if self.measure.is_run_time else job.weight * job.seconds / mean_seconds
                of_unit = units.setdefault((job.pinned, self._unit(job)), [0, 0])
                of_unit[0] += weight
                of_unit[1] += weight * value_of(job) / mean / self.baselines.get(job.machine, 1)
            sums.add_stratum(units, self.measure.lower_is_better)
        return sums


# Step 5: run time, or CPU time.


def _is_of_fixed_length(by_run_time: Jackknife, by_cpu_time: Jackknife) -> bool:
    """Returns whether the run time of these jobs is independent of the CPU time that they get, as with pilots.

    It takes either of two signs for that: pinning changed their CPU time far more than their run time, or the estimate
    for their CPU time is far less certain while their run time shows no clear change.
    """
    time, cpu = by_run_time.estimate(), by_cpu_time.estimate()
    if not (time and cpu):
        return False
    if cpu.sign(HIGH_CONFIDENCE) and abs(cpu.log_ratio) > 2 * abs(time.log_ratio):
        return abs(cpu.log_ratio - time.log_ratio) > time.margin()
    return cpu.error > 2 * time.error and not time.sign(HIGH_CONFIDENCE)


class Effect:
    """An Effect is the change that pinning made to all groups together, each weighted by its `core_hours`.

    `comparisons` holds either one comparison, by the figure that the user chose, or two, by run time and by CPU time.
    With two, jobs of a fixed length are judged by CPU time and all others by run time. `judged_by` records the choice
    for each group, and `estimates_alone` has the result that each comparison would give by itself.
    """

    def __init__(self, comparisons: Sequence[MeasureComparison], core_hours: Callable[[Group], float]) -> None:
        first, last = comparisons[0], comparisons[-1]
        self.judged_by = {group: first for group in first.strata if core_hours(group)}
        self._whole, self._alone = Jackknife(), [Jackknife() for _ in comparisons]
        # The clusters of one kind of work are judged together. So are all the kinds that show nothing by themselves.
        rest, rest_sums = [], [Jackknife() for _ in comparisons]
        for _, members in groupby(list(self.judged_by), attrgetter("work")):
            family = list(members)
            sums = [comparison.jackknife(family, core_hours) for comparison in comparisons]
            for alone, part in zip(self._alone, sums):
                alone.add(part)
            if last is first or not is_busy(family):
                self._whole.add(sums[0])
            elif _is_of_fixed_length(*sums):
                self._judge_by(family, last, sums[-1])
            else:
                rest += family
                for together, part in zip(rest_sums, sums):
                    together.add(part)
        chosen = -1 if rest and _is_of_fixed_length(*rest_sums) else 0
        self._judge_by(rest, comparisons[chosen], rest_sums[chosen])

        self.compared = {group: by.strata[group] for group, by in self.judged_by.items() if group in by.strata}
        sides = split(jobs_in(self.compared), attrgetter("pinned"))
        self.jobs = [len(sides[side]) for side in (False, True)]
        self.machines = [len({job.machine for job in sides[side]}) for side in (False, True)]
        self.estimate = self._whole.estimate() if min(self.jobs) >= MIN_JOBS else None
        self.estimates_alone = [sums.estimate() for sums in self._alone]
        self.units_differ = self._whole.units_differ

    def _judge_by(self, groups: list[Group], comparison: MeasureComparison, sums: Jackknife) -> None:
        self.judged_by.update(dict.fromkeys(groups, comparison))
        self._whole.add(sums)
