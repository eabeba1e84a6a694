"""Groups of alike jobs."""

from __future__ import annotations

from collections import Counter
from math import inf, log
from operator import attrgetter

from ..history.run import COMPLETED
from ..history.samples import Sample, Samples, Work
from .sides import split

DEFAULT_ATTRIBUTES = ("Owner", "Cmd")
ENOUGH_JOBS = 8  # for a command or a cluster to make a group of its own
BUSY = 0.1  # of their CPUs; the CPU time of jobs that use less says little about their work
CUT_OFF_SHARE = 0.1  # of a group's jobs, that may be too long or too short to end within the history


class Group:
    """It has slots, since every small cluster may be a group."""

    __slots__ = ("closes", "cluster", "opens", "runs", "work")

    def __init__(self, work: Work, cluster: float, members: list[Sample]) -> None:
        self.work, self.cluster, self.runs = work, cluster, members
        self.opens, self.closes = -inf, -inf

    def set_window(self, runs: Samples, long_in_family: float) -> None:
        """Of the jobs that started between `opens` and `closes`, nearly all have also ended within the history.

        Of a cluster that began late, only the short jobs have ended. Its family shows how long the rest may take.
        """
        if known := lengths(self.runs):
            long = quantile(known, 1 - CUT_OFF_SHARE)
            self.opens = runs.first_end - quantile(known, CUT_OFF_SHARE)
            self.closes = runs.last_end - max(long, min(long_in_family, 2 * long))

    @property
    def is_small_cluster(self) -> bool:
        """Whether it has few jobs, and an owner or a command shows which other groups are of its kind."""
        return bool(self.cluster) and len(self.runs) < ENOUGH_JOBS and any(self.work.values)

    def usual_length(self) -> float:
        """If no job has completed, it is the longest that one has run so far."""
        return quantile(lengths(self.runs), 0.5) or max(run.seconds for run in self.runs)

    def mean_core_seconds(self) -> float:
        known = lengths(self.runs)
        return self.work.cpus * sum(known) / (len(known) or 1)


def is_busy(family: list[Group]) -> bool:
    used = sorted(run.figure or 0 for group in family for run in group.runs if run.outcome == COMPLETED)
    return quantile(used, 0.5) > BUSY * family[0].work.cpus


def find(runs: Samples, prefer_clusters: bool = True) -> tuple[list[Group], list[Sample]]:
    """The groups, and the jobs that have no other like them."""
    families = split(runs.all, attrgetter("work")) if runs.by else _by_owner_and_command(runs.all)
    found: list[Group] = []
    loners: list[Sample] = []
    for work, family in families.items():
        long_in_family = quantile(lengths(family), 1 - CUT_OFF_SHARE)
        is_one_group = runs.by or (any(work.values) and not prefer_clusters)
        clusters, rest = ([], family) if is_one_group else _by_cluster(family, any(work.values))
        parts = [(jobs[0].cluster, jobs) for jobs in clusters]
        # Without an owner or a command, only the cluster shows that jobs are alike.
        if len(rest) > 1 and (runs.by or any(work.values)):
            parts.append((0, rest))
        else:
            loners += rest
        for cluster, members in parts:
            found.append(group := Group(work, cluster, members))
            group.set_window(runs, long_in_family)
    return found, loners


def lengths(runs: list[Sample]) -> list[float]:
    """The run times of the completed jobs, in order."""
    return sorted([run.seconds for run in runs if run.outcome == COMPLETED])


def quantile(ordered: list[float], share: float) -> float:
    return ordered[int(share * len(ordered))] if ordered else 0


def _by_owner_and_command(runs: list[Sample]) -> dict[Work, list[Sample]]:
    """An owner's rare commands go together, since each job may have a script of its own."""
    counts = Counter(map(attrgetter("work"), runs))
    rare = {work: work._replace(values=(work.values[0], "")) for work, count in counts.items() if count < ENOUGH_JOBS}
    return split(runs, lambda run: rare.get(run.work, run.work))


def _by_cluster(family: list[Sample], can_merge: bool) -> tuple[list[list[Sample]], list[Sample]]:
    """The clusters that stand alone, and the other jobs. Small ones stand alone if that makes their jobs more alike."""
    numbers = sorted(map(attrgetter("cluster"), family))
    repeated = {number for number, following in zip(numbers, numbers[1:]) if number == following and number}
    clusters = split([run for run in family if run.cluster in repeated], attrgetter("access_point", "cluster")).values()
    small = [jobs for jobs in clusters if 1 < len(jobs) < ENOUGH_JOBS]
    least = ENOUGH_JOBS if can_merge and not _tell_more(small) else 2
    rest = [run for run in family if run.cluster not in repeated]
    rest += [run for jobs in clusters if len(jobs) < least for run in jobs]
    return [jobs for jobs in clusters if len(jobs) >= least], sorted(rest, key=attrgetter("start"))


def _tell_more(clusters: list[list[Sample]]) -> bool:
    """Whether the smaller spread within these clusters outweighs the one job that each costs the comparison."""
    logs = [each for jobs in clusters if (each := [log(run.seconds) for run in jobs if run.outcome == COMPLETED])]
    everything = [value for each in logs for value in each]
    freedom = len(everything) - len(logs)
    return sum(map(_squares, logs)) * len(everything) ** 2 < _squares(everything) * freedom**2


def _squares(values: list[float]) -> float:
    mean = sum(values) / (len(values) or 1)
    return sum((value - mean) ** 2 for value in values)
