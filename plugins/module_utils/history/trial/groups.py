"""Groups of alike jobs, and the figure by which each group is judged."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from math import log
from operator import attrgetter

from ..runs import COMPLETED, LOSSES, RUN_TIME, Run, Runs, Work
from .sides import split

DEFAULT_ATTRIBUTES = ("Owner", "Cmd")
ENOUGH_JOBS = 8  # for a command or a cluster to make a group of its own
# A glidein runs for a set time, whatever it gets done.
GLIDEIN_MIN_SECONDS = 3000
GLIDEIN_SPREAD = 0.03
GLIDEIN_MIN_CPU_USE = 0.1
CUT_OFF_SHARE = 0.1  # of a group's jobs, that may be too long or too short to end within the history


class Group:
    def __init__(self, work: Work, cluster: float, members: list[Run], runs: Runs, lower_is_better: bool) -> None:
        self.work, self.cluster, self.runs = work, cluster, members
        self._lengths = _lengths(members)
        self.has_fixed_length = not runs.figure and self._ends_at_a_set_time()
        self.by_run_time = runs.figure == RUN_TIME if runs.figure else not (self.has_fixed_length and self._is_busy())
        self.value: Callable[[Run], float] = attrgetter("seconds" if self.by_run_time else "figure")
        self.lower_is_better = self.by_run_time or lower_is_better
        # Between these two dates, nearly every job that started has also ended within the history.
        self.opens = runs.first_end - self.length(CUT_OFF_SHARE)
        self.closes = runs.last_end - self.length(1 - CUT_OFF_SHARE)

    def length(self, quantile: float) -> float:
        return _quantile(self._lengths, quantile)

    @property
    def mean_core_seconds(self) -> float:
        return self.work.cpus * sum(self._lengths) / (len(self._lengths) or 1)

    def measured(self, runs: Sequence[Run]) -> list[Run]:
        """Those that have the group's figure. A running job has a run time: it takes at least as long as it has run."""
        sure = [run for run in runs if run.says_pinned or not run.pinned]
        if self.by_run_time:
            return [run for run in sure if run.outcome not in LOSSES]
        return [run for run in sure if run.outcome == COMPLETED and run.figure is not None]

    def allow_for(self, long_in_family: float) -> None:
        """Of a cluster that began late, only the short jobs have ended. Its family shows how long the rest may take."""
        own = self.length(1 - CUT_OFF_SHARE)
        self.closes -= min(max(long_in_family - own, 0), own)

    def _ends_at_a_set_time(self) -> bool:
        """Whether most jobs end after the same long time, on both sides."""
        usual = self.length(0.5)
        if usual < GLIDEIN_MIN_SECONDS or len(self._lengths) < ENOUGH_JOBS:
            return False
        if 2 * sum(abs(seconds / usual - 1) < GLIDEIN_SPREAD for seconds in self._lengths) < len(self._lengths):
            return False
        completed = [run for run in self.runs if run.outcome == COMPLETED]
        sides = split(completed, attrgetter("pinned")).values()
        medians = [_quantile(_lengths(side), 0.5) for side in sides]
        return max(medians) / min(medians) - 1 < GLIDEIN_SPREAD / 2

    def _is_busy(self) -> bool:
        least = GLIDEIN_MIN_CPU_USE * self.work.cpus
        return 2 * sum(run.outcome == COMPLETED and (run.figure or 0) > least for run in self.runs) > len(self._lengths)


def find(runs: Runs, lower_is_better: bool = False) -> tuple[list[Group], list[Run]]:
    """The groups, and the jobs that have no other like them."""
    families = split(runs.all, attrgetter("work")) if runs.by else _by_owner_and_command(runs.all)
    found: list[Group] = []
    loners: list[Run] = []
    for work, family in families.items():
        long_in_family = _quantile(_lengths(family), 1 - CUT_OFF_SHARE)
        clusters, rest = ([], family) if runs.by else _by_cluster(family, any(work.values))
        parts = [(jobs[0].cluster, jobs) for jobs in clusters]
        # Without an owner or a command, only the cluster shows that jobs are alike.
        if len(rest) > 1 and (runs.by or any(work.values)):
            parts.append((0, rest))
        else:
            loners += rest
        for cluster, members in parts:
            found.append(group := Group(work, cluster, members, runs, lower_is_better))
            group.allow_for(long_in_family)
    return found, loners


def _lengths(runs: list[Run]) -> list[float]:
    return sorted([run.seconds for run in runs if run.outcome == COMPLETED])


def _quantile(lengths: list[float], share: float) -> float:
    return lengths[int(share * len(lengths))] if lengths else 0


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
