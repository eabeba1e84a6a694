"""The ways to set pinned jobs beside unpinned ones that differ from them in nothing else."""

from __future__ import annotations

from array import array
from bisect import bisect
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from math import exp, log
from operator import attrgetter
from typing import NamedTuple

from ..history.runs import COMPLETED, Run, Runs
from .groups import Group, lengths, quantile
from .sides import split

# A stretch of time is measured in turns. A turn ends when the next job starts on another machine.
TURNS_OF_THE_POOL = 30
TURNS_OF_A_GROUP = 16
MIN_BASELINE_JOBS = 5
CALIBRATION_ROUNDS = 8
PERIODS = 10
LONGEST = 0.95  # the quantile of run time up to which jobs are compared before and after

Strata = dict[Group, list[list[Run]]]
"""For each group, the sets of jobs that can be compared directly. Each set has both sides."""
Levels = dict[tuple[str, bool], float]
"""A machine's usual figure against that of the others, by its name and by whether the figure is the run time."""


class Matching(NamedTuple):
    """It holds only until the next one is made, since the weights are stored in the runs."""

    strata: Strata
    unit: Callable[[Run], Hashable]  # jobs of one unit are not independent of each other
    levels: Levels
    same_machine: bool
    same_time: bool


def side_by_side(runs: Runs, groups: Sequence[Group]) -> Matching:
    """Jobs that started at about the same time, on the same kind of hardware."""
    kind = attrgetter("hardware")
    _balance(runs, groups, kind)
    strata = {group: sets for group in groups if (sets := _at_the_same_time(filter(kind, group.runs), kind))}
    return Matching(strata, attrgetter("machine"), {}, same_machine=False, same_time=True)


def calibrated(runs: Runs, groups: Sequence[Group], by_hardware: bool) -> Matching:
    """Jobs that started at about the same time, each measured against what its machine did while none was pinned."""
    kind = attrgetter("hardware") if by_hardware else lambda _: ""
    _balance(runs, groups, kind)
    levels = _levels(groups)
    strata = {}
    for group in groups:
        if sets := _at_the_same_time((run for run in group.runs if (run.machine, group.by_run_time) in levels), kind):
            strata[group] = sets
    return Matching(strata, attrgetter("machine"), levels, same_machine=True, same_time=True)


def on_each_machine(runs: Runs, groups: Sequence[Group], same_time: bool) -> Matching:
    """Jobs of the same machine, whenever they started. Each side's time is cut into periods, which are the units."""
    for run in runs.all:
        run.weight = 1
    strata = {}
    for group in groups:
        jobs = group.runs if same_time else _clear_of_both_ends(group, runs)
        if sets := list(filter(has_both_sides, split(jobs, attrgetter("machine")).values())):
            strata[group] = sets
    compared = split(runs_in(strata), attrgetter("pinned"))
    borders = {}
    for pinned, jobs in compared.items():
        starts = sorted(run.start for run in jobs)
        borders[pinned] = [starts[len(starts) * at // PERIODS] for at in range(1, PERIODS)]

    def period(run: Run) -> Hashable:
        """Without dates, the last digit of the run time deals the jobs out as good as at random."""
        return bisect(borders[run.pinned], run.start) if run.start else int(run.seconds) % PERIODS

    return Matching(strata, period, {}, same_machine=True, same_time=same_time)


def _balance(runs: Runs, groups: Sequence[Group], kind: Callable[[Run], str]) -> None:
    """Weighs each job by the other side's share of the starts around it, so that each hour weighs alike on both sides.

    A job gets no weight if only its own side started jobs then, or if it started too near an end of the history.
    """
    for run in runs.all:
        run.weight = 0
    for group in groups:
        for run in group.runs:
            run.weight = group.opens <= run.start <= group.closes
    for jobs in split(filter(attrgetter("weight"), runs.all), kind).values():
        for stretch in _stretches(_without_own_past_and_future(jobs), TURNS_OF_THE_POOL):
            pinned_share = sum(map(attrgetter("pinned"), stretch)) / len(stretch)
            weights = pinned_share, 1 - pinned_share
            for run in stretch:
                run.weight = weights[run.pinned]


def _without_own_past_and_future(jobs: list[Run]) -> list[Run]:
    """What a pinning machine ran just before or after the trial must not make it count as an unpinned machine."""
    pinned = list(filter(attrgetter("pinned"), jobs))
    machines = set(map(attrgetter("machine"), pinned))
    for run in jobs:
        if run.machine in machines and not pinned[0].start <= run.start <= pinned[-1].start:
            run.weight = 0
    return list(filter(attrgetter("weight"), jobs))


def _at_the_same_time(jobs: Iterable[Run], kind: Callable[[Run], str]) -> list[list[Run]]:
    kinds = split(filter(attrgetter("weight"), jobs), kind).values()
    return [stretch for each in kinds for stretch in _stretches(each, TURNS_OF_A_GROUP) if has_both_sides(stretch)]


def _stretches(jobs: list[Run], turns: int) -> Iterator[list[Run]]:
    """Jobs of the same second stay together, since a history lists them by how long they took."""
    first = taken = 0
    for at in range(1, len(jobs) - turns // 2):
        taken += jobs[at].machine is not jobs[at - 1].machine
        if taken >= turns and jobs[at].start > jobs[at - 1].start:
            yield jobs[first:at]
            first, taken = at, 0
    if jobs:
        yield jobs[first:]


def has_both_sides(jobs: list[Run]) -> bool:
    return 0 < sum(map(attrgetter("pinned"), jobs)) < len(jobs)


def runs_in(strata: Strata) -> Iterator[Run]:
    return chain.from_iterable(chain.from_iterable(strata.values()))


def _levels(groups: Sequence[Group]) -> Levels:
    """From the unpinned jobs that have no weight. The levels of machines and of stretches are fitted in turn."""
    numbers: dict[tuple[str, bool], int] = {}
    samples = []
    for group in groups:
        unused = [
            run for run in group.runs if not (run.weight or run.pinned) and group.opens <= run.start <= group.closes
        ]
        weight = group.mean_core_seconds()
        for jobs in _stretches(list(filter(group.value, group.measured(unused))), TURNS_OF_A_GROUP):
            machines = tuple(numbers.setdefault((run.machine, group.by_run_time), len(numbers)) for run in jobs)
            if len(set(machines)) > 1:
                samples.append((weight, machines, array("d", map(log, map(group.value, jobs)))))
    counts, weights = [0] * len(numbers), [0.0] * len(numbers)
    for weight, machines, _ in samples:
        for machine in machines:
            counts[machine] += 1
            weights[machine] += weight
    logs = [0.0] * len(numbers)
    for _ in range(CALIBRATION_ROUNDS):
        sums = [0.0] * len(numbers)
        for weight, machines, values in samples:
            usual = (sum(values) - sum(map(logs.__getitem__, machines))) / len(values)
            for machine, value in zip(machines, values):
                sums[machine] += weight * (value - usual)
        logs = [total / (weight or 1) for total, weight in zip(sums, weights)]
    return {key: exp(level) for key, level, count in zip(numbers, logs, counts) if count >= MIN_BASELINE_JOBS}


def sides_alternate(runs: Runs) -> bool:
    """Whether machines ran pinned and unpinned jobs mixed, and not one kind after the other."""
    changes = fewer = 0
    for jobs in split(runs.all, attrgetter("machine")).values():
        pinned = sum(run.pinned for run in jobs)
        fewer += min(pinned, len(jobs) - pinned)
        # A roll-out and a roll-back make two changes, which prove nothing.
        changes += max(sum(run.pinned != following.pinned for run, following in zip(jobs, jobs[1:])) - 2, 0)
    return 2 * changes > fewer


def _clear_of_both_ends(group: Group, runs: Runs) -> list[Run]:
    """The end of the history hides long jobs of the later side only, so the longest are left out on both sides."""
    longest = max(quantile(lengths(side), LONGEST) for side in split(group.runs, attrgetter("pinned")).values())
    first, last = runs.first_end - quantile(lengths(group.runs), 0), runs.last_end - longest
    return [
        run for run in group.runs if first <= run.start <= last and (run.outcome != COMPLETED or run.seconds <= longest)
    ]
