"""Gives the verdict on a trial, from the estimate of method.py and the checks that may speak against it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from math import ceil, expm1, inf, log1p
from typing import NamedTuple

from ..history.run import RUNNING
from ..history.samples import EVICTED, LOSSES, RUN_TIME, UNFINISHED, Sample, Samples
from . import groups, losses, method, sides
from .groups import Group
from .method import BY_CPU_TIME, BY_RUN_TIME, Effect, Estimate, Measure, MeasureComparison

FASTER, SLOWER, UNCLEAR, CANNOT_TELL = "faster", "slower", "no clear difference", "cannot tell"
HOUR = 3600
WANTED_MARGIN = 0.05
NAMED_GROUPS = 5
MIN_COVERAGE = 0.5  # The compared groups must have this share of the core-hours.
MIN_SHARE_BESIDE_OTHERS = 0.2  # If a smaller share of pinned jobs ran side by side, --same-machine takes effect.
TRIAL_IN_JOB_LENGTHS = 3  # In a shorter trial, a group may lack pinned jobs just because they are slower.
MAX_TOO_LONG = 0.2  # the share of the core-hours that such groups may have

RESTARTED = "that ran more than once"
STILL_RUNNING = "that are still running"
BLACK_HOLE = "on machines that lose most of their jobs"
MAY_BE_PINNED = "that may have been pinned without saying so"
NO_FIGURE = "without the figure"
NEAR_AN_END = "that started too near an end of the history"
UNMATCHED = "with no like job on the other side"


class GroupChange(NamedTuple):
    """A GroupChange says what pinning would do to the jobs of one group."""

    group: Group
    core_hours: float  # if none of its jobs were pinned
    change: float
    estimate: Estimate | None  # None if the group is too small for an interval


class DataNeeded(NamedTuple):
    """DataNeeded says how much data would narrow the interval to WANTED_MARGIN, if both sides grew in proportion."""

    times: float
    jobs: int | None  # None if more jobs on the same machines would not do
    machines: int


class Comparison:
    """A Comparison holds the estimated effect of pinning, and the checks that decide whether it gives a verdict.

    With `same_time`, pinned jobs are compared with unpinned jobs that started at about the same time. Otherwise each
    machine's pinned jobs are compared with its own unpinned ones.

    `coverage` is the share of the trial's core-hours that the compared groups have. `too_long` is the share of the
    groups that were not compared and whose jobs are long for so short a trial.
    """

    def __init__(self, runs: Samples, found: list[Group], measures: Sequence[Measure], same_time: bool) -> None:
        strata = (method.side_by_side if same_time else method.before_and_after)(runs, found)
        pinned = [run for run in method.jobs_in(strata) if run.pinned]
        kinds, began, ended = {run.hardware for run in pinned}, 0.0, inf
        if pinned and same_time:
            began = min(run.start for run in pinned)
            ended = next(run.start for run in reversed(runs.all) if run.pinned)

        def core_hours(jobs: Iterable[Sample]) -> float:
            """Returns the core-hours of those jobs that ran during the trial and were not lost."""
            in_trial = (run for run in jobs if began - run.seconds <= run.start <= ended and run.outcome not in LOSSES)
            return sum(run.work.cpus * run.seconds for run in in_trial) / HOUR

        def hours_of_side(group: Group, side: bool) -> float:
            return core_hours(run for run in group.runs if run.pinned == side and run.hardware in kinds)

        hours = {group: (hours_of_side(group, False), hours_of_side(group, True)) for group in strata}
        comparisons = [MeasureComparison(strata, found, measure, same_time) for measure in measures]
        self.effect = effect = Effect(comparisons, lambda group: sum(hours[group]))
        self.estimate, self.imbalance = effect.estimate, losses.imbalance(strata)
        self.same_time, self.same_machine = same_time, not same_time or bool(comparisons[0].baselines)

        # A cluster that began too late to be compared is no gap, if others of its work were compared.
        works = {group.work for group in effect.compared}
        late = {group for group in found if group.work in works and group.runs[0].start > group.closes > -inf}
        whole = core_hours(runs.all) - sum(core_hours(group.runs) for group in late) or 1
        # Nor is a small cluster of such work, which often misses one side by chance.
        others = (group for group in found if group.work in works and not (group in effect.compared or group in late))
        small = sum(core_hours(group.runs) for group in others if group.is_small_cluster)
        self.coverage = sum(core_hours(group.runs) for group in effect.compared) / (whole - small or 1)
        longest = (runs.last_end - began) / TRIAL_IN_JOB_LENGTHS
        missing = (group for group in found if group not in effect.compared and group.usual_length() > longest)
        self.too_long = sum(core_hours(group.runs) for group in missing) / whole

        changes = {group: expm1(effect.judged_by[group].changes[group]) for group in effect.compared}
        unpinned = {group: hours[group][False] + hours[group][True] / (1 + changes[group]) for group in changes}

        def change_of(group: Group) -> GroupChange:
            estimate = effect.judged_by[group].jackknife([group], lambda _: 1).estimate()
            return GroupChange(group, unpinned[group], changes[group], estimate)

        self.core_hours = sum(unpinned.values())
        ranked = sorted(changes, key=lambda group: unpinned[group] * changes[group])
        self.gainers = [change_of(group) for group in ranked[:NAMED_GROUPS] if changes[group] < 0]
        self.losers = [change_of(group) for group in ranked[::-1][:NAMED_GROUPS] if changes[group] > 0]

    @property
    def verdict(self) -> str:
        """Returns FASTER, SLOWER or UNCLEAR, or else CANNOT_TELL if the estimate is missing or cannot be trusted.

        It cannot be trusted if `coverage` is too low. If one side lost more jobs, it is trusted only if it shows that
        side to be slower. If `too_long` is too high, it is trusted only if it shows that pinned jobs are slower.
        """
        if not self.estimate or self.coverage < MIN_COVERAGE:
            return CANNOT_TELL
        sign = self.estimate.sign()
        if self.imbalance and sign != (1 if self.imbalance.pinned else -1):
            return CANNOT_TELL
        if self.too_long > MAX_TOO_LONG and sign != 1:
            return CANNOT_TELL
        return {-1: FASTER, 0: UNCLEAR, 1: SLOWER}[sign]

    @property
    def needed(self) -> DataNeeded | None:
        """Returns how much more data an unclear result needs, or None if the result is clear or precise enough."""
        if not self.estimate or self.verdict != UNCLEAR:
            return None
        times = (self.estimate.margin() / log1p(WANTED_MARGIN)) ** 2
        jobs = None if self.effect.units_differ else ceil(times * self.effect.jobs[True])
        return DataNeeded(times, jobs, ceil(times * self.effect.machines[True])) if times > 1 else None


class Trial:
    """A Trial assigns the jobs of a history to sides and groups, and compares the sides.

    It changes `runs`: it sets each job's side and weight, and removes the jobs of machines that lose most of their
    jobs. `pinned` holds the patterns of --pinned. `same_machine` allows it to compare before with after, if too few
    jobs ran side by side.
    """

    def __init__(
        self, runs: Samples, same_machine: bool = False, pinned: Sequence[str] = (), lower_is_better: bool = False
    ) -> None:
        self.runs = runs
        sides.assign(runs.all, pinned)
        self.black_holes = sorted(holes := losses.black_holes(runs.all))
        self.left_out = runs.left_out + Counter(BLACK_HOLE for run in runs.all if run.machine in holes)
        runs.all = [run for run in runs.all if run.machine not in holes]
        self.groups, self._ungrouped = groups.find(runs)
        chosen = BY_RUN_TIME if runs.figure == RUN_TIME else Measure(False, lower_is_better)
        measures = [chosen] if runs.figure else [BY_RUN_TIME, BY_CPU_TIME]
        self.result = Comparison(runs, self.groups, measures, same_time=True)
        # Before and after cannot tell pinning from whatever else has changed, so the user has to allow it.
        is_few = self.result.effect.jobs[True] < MIN_SHARE_BESIDE_OTHERS * len(self.usable(True))
        if same_machine and (is_few or not self.result.estimate):
            sides.take_silence_for_unpinned(runs.all)
            self.groups, self._ungrouped = groups.find(runs, prefer_clusters=False)  # Few clusters span a roll-out.
            self.result = Comparison(runs, self.groups, measures, same_time=False)
        self.left_out.update(self._not_compared())

    def usable(self, pinned: bool) -> list[Sample]:
        """Returns one side's jobs that completed in their first run and whose side is certain."""
        return [run for run in self.runs.all if run.pinned == pinned and not _why_unusable(run)]

    def _not_compared(self) -> Iterator[str]:
        """Yields the reason for each job that was not compared.

        If no jobs were compared at all, it yields reasons only for those that no comparison could have used.
        """
        compared = self.result.effect.compared
        for run in self._ungrouped:
            if reason := _why_unusable(run) or (compared and UNMATCHED):
                yield reason
        for group in self.groups:
            used = set(map(id, chain(*compared.get(group, ()))))
            for run in (run for run in group.runs if id(run) not in used):
                if reason := _why_unusable(run) or (compared and self._why_not_compared(run, group)):
                    yield reason

    def _why_not_compared(self, run: Sample, group: Group) -> str:
        """Returns the reason why a usable job of this group was not compared."""
        comparison = self.result.effect.judged_by.get(group)
        if comparison and comparison.measure.value(run) is None:
            return NO_FIGURE
        return UNMATCHED if group.opens <= run.start <= group.closes else NEAR_AN_END


def _why_unusable(run: Sample) -> str | None:
    """Returns the reason why a job cannot be used in any comparison, or None if it can."""
    if run.outcome in LOSSES:
        return RESTARTED if run.outcome == EVICTED else UNFINISHED
    if run.outcome == RUNNING:
        return STILL_RUNNING
    return MAY_BE_PINNED if run.may_be_pinned else None
