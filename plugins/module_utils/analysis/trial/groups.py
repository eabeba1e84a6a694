"""Sorts the jobs of a history into groups of alike jobs.

All jobs with the same `Work` make a family. A group is one cluster of a family, or the rest of that family.
"""

from __future__ import annotations

from collections import Counter
from math import inf, log
from operator import attrgetter

from ..history.run import COMPLETED
from ..history.samples import Sample, Samples, Work
from .sides import split

DEFAULT_ATTRIBUTES = ("Owner", "Cmd")
ENOUGH_JOBS = 8  # A command or a cluster with this many jobs makes a group of its own.
BUSY = 0.1  # If jobs use a smaller share of their CPUs, their CPU time says little about their work.
CUT_OFF_SHARE = 0.1  # This share of a group's jobs may be too long or too short to end within the history.


class Group:
    """A Group holds alike jobs. It has `__slots__`, since every small cluster may be a group."""

    __slots__ = ("closes", "cluster", "opens", "runs", "work")

    def __init__(self, work: Work, cluster: float, members: list[Sample]) -> None:
        self.work, self.cluster, self.runs = work, cluster, members
        self.opens, self.closes = -inf, -inf

    def set_window(self, runs: Samples, long_in_family: float) -> None:
        """Sets `opens` and `closes` so that nearly all jobs that started between them ended within the history.

        If a cluster began late, only its short jobs have ended, so the group's own run times may be too low. The window
        therefore also allows for `long_in_family`, the run time within which most of the family's jobs completed. If
        none of the group's jobs has completed, the window stays empty.
        """
        if known := lengths(self.runs):
            long = quantile(known, 1 - CUT_OFF_SHARE)
            self.opens = runs.first_end - quantile(known, CUT_OFF_SHARE)
            self.closes = runs.last_end - max(long, min(long_in_family, 2 * long))

    @property
    def is_small_cluster(self) -> bool:
        """Returns whether the group is a cluster of fewer than ENOUGH_JOBS jobs.

        A cluster with neither an owner nor a command does not count, since nothing links it to other groups.
        """
        return bool(self.cluster) and len(self.runs) < ENOUGH_JOBS and any(self.work.values)

    def usual_length(self) -> float:
        """Returns the median run time, or the longest run time so far if no job has completed."""
        return quantile(lengths(self.runs), 0.5) or max(run.seconds for run in self.runs)

    def mean_core_seconds(self) -> float:
        """Returns the mean core-seconds of the completed jobs, or 0 if there are none."""
        known = lengths(self.runs)
        return self.work.cpus * sum(known) / (len(known) or 1)


def is_busy(family: list[Group]) -> bool:
    """Returns whether the family's median job used enough of its CPUs to be judged by its CPU time."""
    used = sorted(run.figure or 0 for group in family for run in group.runs if run.outcome == COMPLETED)
    return quantile(used, 0.5) > BUSY * family[0].work.cpus


def find(runs: Samples, prefer_clusters: bool = True) -> tuple[list[Group], list[Sample]]:
    """Returns the groups of alike jobs, each with its window set, and the jobs that are like no other job.

    A family is not split into clusters if the user chose the attributes to group by. With `prefer_clusters` false, it
    is split only if it has neither an owner nor a command.
    """
    families = split(runs.all, attrgetter("work")) if runs.by else _by_owner_and_command(runs.all)
    found: list[Group] = []
    ungrouped: list[Sample] = []
    for work, family in families.items():
        long_in_family = quantile(lengths(family), 1 - CUT_OFF_SHARE)
        is_one_group = runs.by or (any(work.values) and not prefer_clusters)
        clusters, rest = ([], family) if is_one_group else _by_cluster(family, any(work.values))
        parts = [(jobs[0].cluster, jobs) for jobs in clusters]
        # Without an owner or a command, only the cluster shows that jobs are alike.
        if len(rest) > 1 and (runs.by or any(work.values)):
            parts.append((0, rest))
        else:
            ungrouped += rest
        for cluster, members in parts:
            found.append(group := Group(work, cluster, members))
            group.set_window(runs, long_in_family)
    return found, ungrouped


def lengths(runs: list[Sample]) -> list[float]:
    """Returns the run times of the completed jobs, in ascending order."""
    return sorted([run.seconds for run in runs if run.outcome == COMPLETED])


def quantile(ordered: list[float], share: float) -> float:
    """Returns the value that `share` of a sorted list lies below, or 0 if the list is empty."""
    return ordered[int(share * len(ordered))] if ordered else 0


def _by_owner_and_command(runs: list[Sample]) -> dict[Work, list[Sample]]:
    """Returns the families. An owner's rare commands go together, since each job may have a script of its own."""
    counts = Counter(map(attrgetter("work"), runs))
    rare = {work: work._replace(values=(work.values[0], "")) for work, count in counts.items() if count < ENOUGH_JOBS}
    return split(runs, lambda run: rare.get(run.work, run.work))


def _by_cluster(family: list[Sample], can_merge: bool) -> tuple[list[list[Sample]], list[Sample]]:
    """Returns the clusters that make groups of their own, and the family's remaining jobs.

    A cluster needs two jobs for that. If `can_merge` says that jobs of different clusters may share a group, it needs
    ENOUGH_JOBS, unless the small clusters are better kept apart.
    """
    numbers = sorted(map(attrgetter("cluster"), family))
    repeated = {number for number, following in zip(numbers, numbers[1:]) if number == following and number}
    clusters = split([run for run in family if run.cluster in repeated], attrgetter("access_point", "cluster")).values()
    small = [jobs for jobs in clusters if 1 < len(jobs) < ENOUGH_JOBS]
    least = ENOUGH_JOBS if can_merge and not _are_better_apart(small) else 2
    rest = [run for run in family if run.cluster not in repeated]
    rest += [run for jobs in clusters if len(jobs) < least for run in jobs]
    return [jobs for jobs in clusters if len(jobs) >= least], sorted(rest, key=attrgetter("start"))


def _are_better_apart(clusters: list[list[Sample]]) -> bool:
    """Returns whether these small clusters should each be a group, instead of being merged into one.

    They should if run times vary less within the clusters than over all their jobs. The smaller the clusters, the
    clearer that must be: for clusters of two jobs, the variance within them must be less than half of the overall one.
    """
    logs = [each for jobs in clusters if (each := [log(run.seconds) for run in jobs if run.outcome == COMPLETED])]
    everything = [value for each in logs for value in each]
    freedom = len(everything) - len(logs)
    return sum(map(_squared_deviations, logs)) * len(everything) ** 2 < _squared_deviations(everything) * freedom**2


def _squared_deviations(values: list[float]) -> float:
    mean = sum(values) / (len(values) or 1)
    return sum((value - mean) ** 2 for value in values)
