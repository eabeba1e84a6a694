"""Groups of alike jobs, and the figure by which each group is judged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from math import inf, log
from operator import attrgetter

from ..history.runs import COMPLETED, LOSSES, RUN_TIME, Run, Runs, Work
from .sides import split

DEFAULT_ATTRIBUTES = ("Owner", "Cmd")
ENOUGH_JOBS = 8  # for a command or a cluster to make a group of its own
# A glidein runs for a set time, whatever it gets done.
GLIDEIN_MIN_SECONDS = 3000
GLIDEIN_SPREAD = 0.03
GLIDEIN_MIN_CPU_USE = 0.1
CUT_OFF_SHARE = 0.1  # of a group's jobs, that may be too long or too short to end within the history

_SECONDS, _FIGURE = attrgetter("seconds"), attrgetter("figure")


class Group:
    """It has slots, since every small cluster may be a group."""

    __slots__ = ("by_run_time", "closes", "cluster", "has_fixed_length", "lower_is_better", "opens", "runs", "work")

    def __init__(self, work: Work, cluster: float, members: list[Run], runs: Runs, lower_is_better: bool) -> None:
        self.work, self.cluster, self.runs = work, cluster, members
        self.has_fixed_length = not runs.figure and _end_at_a_set_time(members)
        self.by_run_time = runs.figure == RUN_TIME if runs.figure else not (self.has_fixed_length and self._is_busy())
        self.lower_is_better = self.by_run_time or lower_is_better
        self.opens, self.closes = -inf, -inf

    def set_window(self, runs: Runs, long_in_family: float) -> None:
        """Of the jobs that started between `opens` and `closes`, nearly all have also ended within the history.

        Of a cluster that began late, only the short jobs have ended. Its family shows how long the rest may take.
        """
        if known := lengths(self.runs):
            long = quantile(known, 1 - CUT_OFF_SHARE)
            self.opens = runs.first_end - quantile(known, CUT_OFF_SHARE)
            self.closes = runs.last_end - max(long, min(long_in_family, 2 * long))

    @property
    def value(self) -> Callable[[Run], float]:
        return _SECONDS if self.by_run_time else _FIGURE

    def usual_length(self) -> float:
        """If no job has completed, it is the longest that one has run so far."""
        return quantile(lengths(self.runs), 0.5) or max(run.seconds for run in self.runs)

    def mean_core_seconds(self) -> float:
        known = lengths(self.runs)
        return self.work.cpus * sum(known) / (len(known) or 1)

    def measured(self, runs: Sequence[Run]) -> list[Run]:
        """Those that have the group's figure. A running job has a run time: it takes at least as long as it has run."""
        sure = [run for run in runs if not run.is_in_doubt]
        if self.by_run_time:
            return [run for run in sure if run.outcome not in LOSSES]
        return [run for run in sure if run.outcome == COMPLETED and run.figure is not None]

    def _is_busy(self) -> bool:
        used = sorted(run.figure or 0 for run in self.runs if run.outcome == COMPLETED)
        return quantile(used, 0.5) > GLIDEIN_MIN_CPU_USE * self.work.cpus


def _end_at_a_set_time(runs: list[Run]) -> bool:
    """Whether most jobs end after the same long time, on both sides."""
    known = lengths(runs)
    if len(known) < ENOUGH_JOBS or (usual := quantile(known, 0.5)) < GLIDEIN_MIN_SECONDS:
        return False
    if 2 * sum(abs(seconds / usual - 1) < GLIDEIN_SPREAD for seconds in known) < len(known):
        return False
    medians = [quantile(side, 0.5) for side in map(lengths, split(runs, attrgetter("pinned")).values()) if side]
    return max(medians) / min(medians) - 1 < GLIDEIN_SPREAD / 2


def find(runs: Runs, lower_is_better: bool = False) -> tuple[list[Group], list[Run]]:
    """The groups, and the jobs that have no other like them."""
    families = split(runs.all, attrgetter("work")) if runs.by else _by_owner_and_command(runs.all)
    found: list[Group] = []
    loners: list[Run] = []
    for work, family in families.items():
        long_in_family = quantile(lengths(family), 1 - CUT_OFF_SHARE)
        clusters, rest = ([], family) if runs.by else _by_cluster(family, any(work.values))
        parts = [(jobs[0].cluster, jobs) for jobs in clusters]
        # Without an owner or a command, only the cluster shows that jobs are alike.
        if len(rest) > 1 and (runs.by or any(work.values)):
            parts.append((0, rest))
        else:
            loners += rest
        for cluster, members in parts:
            found.append(group := Group(work, cluster, members, runs, lower_is_better))
            group.set_window(runs, long_in_family)
    return found, loners


def lengths(runs: list[Run]) -> list[float]:
    """The run times of the completed jobs, in order."""
    return sorted([run.seconds for run in runs if run.outcome == COMPLETED])


def quantile(ordered: list[float], share: float) -> float:
    return ordered[int(share * len(ordered))] if ordered else 0


def _by_owner_and_command(runs: list[Run]) -> dict[Work, list[Run]]:
    """An owner's rare commands go together, since each job may have a script of its own."""
    counts = Counter(map(attrgetter("work"), runs))
    return split(
        runs, lambda run: run.work if counts[run.work] >= ENOUGH_JOBS else Work((run.work.values[0], ""), run.work.cpus)
    )


def _by_cluster(family: list[Run], can_merge: bool) -> tuple[list[list[Run]], list[Run]]:
    """The clusters that stand alone, and the other jobs. Small ones stand alone if that makes their jobs more alike."""
    numbers = sorted(map(attrgetter("cluster"), family))
    repeated = {number for number, following in zip(numbers, numbers[1:]) if number == following and number}
    clusters = split([run for run in family if run.cluster in repeated], attrgetter("access_point", "cluster")).values()
    small = [jobs for jobs in clusters if 1 < len(jobs) < ENOUGH_JOBS]
    least = ENOUGH_JOBS if can_merge and not _tell_more(small) else 2
    rest = [run for run in family if run.cluster not in repeated]
    rest += [run for jobs in clusters if len(jobs) < least for run in jobs]
    return [jobs for jobs in clusters if len(jobs) >= least], sorted(rest, key=attrgetter("start"))


def _tell_more(clusters: list[list[Run]]) -> bool:
    """Whether the smaller spread within these clusters outweighs the one job that each costs the comparison."""
    logs = [each for jobs in clusters if (each := [log(run.seconds) for run in jobs if run.outcome == COMPLETED])]
    everything = [value for each in logs for value in each]
    freedom = len(everything) - len(logs)
    return sum(map(_squares, logs)) * len(everything) ** 2 < _squares(everything) * freedom**2


def _squares(values: list[float]) -> float:
    mean = sum(values) / (len(values) or 1)
    return sum((value - mean) ** 2 for value in values)
