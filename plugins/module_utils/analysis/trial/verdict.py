"""The verdict on a trial: the best comparison that its history allows, and what speaks against believing it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain
from math import ceil, exp, expm1, inf, log1p
from typing import NamedTuple

from ..history.runs import EVICTED, LOSSES, RUNNING, UNFINISHED, Run, Runs
from . import groups, losses, matching, sides
from .effect import Effect, Estimate
from .groups import Group
from .matching import Matching

FASTER, SLOWER, UNCLEAR, CANNOT_TELL = "faster", "slower", "no clear difference", "cannot tell"
HOUR = 3600
WANTED_MARGIN = 0.05
NAMED_GROUPS = 5
MIN_SHARE_BESIDE_OTHERS = 0.2  # of the pinned jobs
TRIAL_IN_JOB_LENGTHS = 3  # in a shorter trial, a group may lack pinned jobs just because they are slower
MAX_TOO_LONG = 0.2  # the share of the core-hours that such groups may have

RESTARTED = "that ran more than once"
STILL_RUNNING = "that are still running"
BLACK_HOLE = "on machines that lose most of their jobs"
IN_DOUBT = "that may have been pinned without saying so"
NO_FIGURE = "without the figure"
NEAR_AN_END = "that started too near an end of the history"
UNMATCHED = "with no like job on the other side"


class Share(NamedTuple):
    """What pinning would do to one group."""

    group: Group
    core_hours: float  # if none of its jobs were pinned
    change: float
    estimate: Estimate | None  # None if the group is too small for an interval


class Needed(NamedTuple):
    """What would narrow the interval to the wanted margin, if the unpinned side grew in proportion."""

    times: float
    jobs: int | None  # None if more jobs on the same machines would not do
    machines: int


class _Scope:
    """When the trial ran, and on which kinds of hardware."""

    def __init__(self, runs: Runs, matched: Matching) -> None:
        pinned = [run for run in matching.runs_in(matched.strata) if run.pinned]
        self.kinds = {run.hardware for run in pinned}
        self.began, self.ended = 0.0, inf
        if pinned and matched.same_time:
            self.began = min(run.start for run in pinned)
            self.ended = next(run.start for run in reversed(runs.all) if run.pinned)

    def core_hours(self, runs: list[Run]) -> list[float]:
        """Of the unpinned and of the pinned jobs that ran in it."""
        sums = [0.0, 0.0]
        for run in runs:
            is_in_time = self.began - run.seconds <= run.start <= self.ended
            if is_in_time and run.hardware in self.kinds and run.outcome not in LOSSES:
                sums[run.pinned] += run.work.cpus * run.seconds / HOUR
        return sums


class Comparison:
    """The result of one way to match jobs."""

    def __init__(self, runs: Runs, found: list[Group], matched: Matching) -> None:
        self.same_machine, self.same_time = matched.same_machine, matched.same_time
        self.imbalance = losses.imbalance(matched.strata)
        scope = _Scope(runs, matched)
        hours = {group: scope.core_hours(group.runs) for group in matched.strata}
        self.effect = effect = Effect(matched, lambda group: sum(hours[group]))
        self.estimate = effect.estimate

        whole = sum(scope.core_hours(runs.all)) or 1
        self.coverage = sum(sum(hours[group]) for group in effect.compared) / whole
        longest = (runs.last_end - scope.began) / TRIAL_IN_JOB_LENGTHS
        missing = (group for group in found if group not in effect.compared and group.usual_length() > longest)
        self.too_long = sum(sum(scope.core_hours(group.runs)) for group in missing) / whole

        def unpinned_hours(group: Group) -> float:
            return hours[group][False] + hours[group][True] / exp(effect.by_group[group])

        def extra_hours(group: Group) -> float:
            return unpinned_hours(group) * expm1(effect.by_group[group])

        def share(group: Group) -> Share:
            return Share(group, unpinned_hours(group), expm1(effect.by_group[group]), effect.terms_of(group).estimate())

        self.core_hours = sum(map(unpinned_hours, effect.compared))
        ranked = sorted(effect.compared, key=extra_hours)
        self.gained = [share(group) for group in ranked[:NAMED_GROUPS] if extra_hours(group) < 0]
        self.lost = [share(group) for group in ranked[::-1][:NAMED_GROUPS] if extra_hours(group) > 0]

    @property
    def verdict(self) -> str:
        """A verdict stands despite lost jobs only if it goes against the side that lost them."""
        if not self.estimate:
            return CANNOT_TELL
        sign = self.estimate.sign
        if self.imbalance and sign != (1 if self.imbalance.pinned else -1):
            return CANNOT_TELL
        if self.too_long > MAX_TOO_LONG and sign != 1:
            return CANNOT_TELL
        return {-1: FASTER, 0: UNCLEAR, 1: SLOWER}[sign]

    @property
    def needed(self) -> Needed | None:
        if not self.estimate or self.verdict != UNCLEAR:
            return None
        times = (self.estimate.margin / log1p(WANTED_MARGIN)) ** 2
        jobs = None if self.effect.units_differ else ceil(times * self.effect.jobs[True])
        return Needed(times, jobs, ceil(times * self.effect.machines[True])) if times > 1 else None


class Trial:
    def __init__(
        self, runs: Runs, same_machine: bool = False, pinned: Sequence[str] = (), lower_is_better: bool = False
    ) -> None:
        self.runs = runs
        sides.settle(runs.all, pinned)
        self.black_holes = sorted(holes := losses.black_holes(runs.all))
        self.left_out = runs.left_out + Counter(BLACK_HOLE for run in runs.all if run.machine in holes)
        runs.all = [run for run in runs.all if run.machine not in holes]
        self.groups, self._loners = groups.find(runs, lower_is_better)
        self.result = self._best(same_machine)
        self.left_out.update(self._not_compared())

    def usable(self, pinned: bool) -> list[Run]:
        return [run for run in self.runs.all if run.pinned == pinned and not _flaw(run)]

    def _best(self, same_machine: bool) -> Comparison:
        """The first comparison that has enough data, or else the one that came nearest."""
        tried = []
        for comparison in self._comparisons(same_machine):
            if comparison.estimate:
                return comparison
            tried.append(comparison)
        return max(tried, key=lambda each: (bool(each.imbalance), min(each.effect.jobs)))

    def _comparisons(self, same_machine: bool) -> Iterator[Comparison]:
        runs, found = self.runs, self.groups
        kinds = {run.hardware for run in runs.all}
        if any(kinds) and not same_machine:
            yield self._checked(self._compare(matching.side_by_side(runs, found)))
        # A quick roll-out leaves few jobs that ran beside unpinned ones, and before and after then tells more.
        enough = MIN_SHARE_BESIDE_OTHERS * len(self.usable(True)) if same_machine else 0
        for by_hardware in (True, False) if len(kinds) > 1 else (True,):
            comparison = self._compare(matching.calibrated(runs, found, by_hardware))
            if comparison.effect.jobs[True] >= enough:
                yield comparison
        # Before and after cannot tell pinning from whatever else has changed, so the user has to ask for it.
        if (same_time := matching.sides_alternate(runs)) or same_machine:
            yield self._compare(matching.on_each_machine(runs, found, same_time))
        if same_machine and sides.take_silence_for_unpinned(runs.all):
            yield self._compare(matching.on_each_machine(runs, found, matching.sides_alternate(runs)))

    def _compare(self, matched: Matching) -> Comparison:
        return Comparison(self.runs, self.groups, matched)

    def _checked(self, plain: Comparison) -> Comparison:
        """If the pinned machines differed from the others before they pinned, that difference is taken out."""
        if not (plain.estimate and plain.estimate.sign) or plain.imbalance:
            return plain
        unpinned = {run.machine for run in self.runs.all if not run.pinned}
        if not any(run.pinned and run.machine in unpinned for run in self.runs.all):
            return plain
        check = self._compare(matching.calibrated(self.runs, self.groups, by_hardware=True))
        if not check.estimate or 2 * check.effect.jobs[True] < plain.effect.jobs[True]:
            return plain
        return check if abs(check.estimate.middle - plain.estimate.middle) > check.estimate.margin else plain

    def _not_compared(self) -> Iterator[str]:
        """The reason for each such job. Where nothing was compared, the usable jobs do not count as left out."""
        compared = self.result.effect.compared
        for run in self._loners:
            if reason := _flaw(run) or (compared and UNMATCHED):
                yield reason
        for group in self.groups:
            used = set(map(id, chain(*compared.get(group, ()))))
            for run in group.runs:
                if id(run) not in used and (reason := _flaw(run) or (compared and _misfit(run, group))):
                    yield reason


def _misfit(run: Run, group: Group) -> str:
    if group.value(run) is None:
        return NO_FIGURE
    return UNMATCHED if group.opens <= run.start <= group.closes else NEAR_AN_END


def _flaw(run: Run) -> str | None:
    if run.outcome in LOSSES:
        return RESTARTED if run.outcome == EVICTED else UNFINISHED
    return STILL_RUNNING if run.outcome == RUNNING else IN_DOUBT if run.is_in_doubt else None
