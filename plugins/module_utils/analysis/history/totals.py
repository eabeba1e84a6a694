"""The CPUs that groups of jobs asked for, used and wanted, summed over their hours."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import ads, cpu_use
from .ads import Ad
from .cpu_use import CpuUse

NO_RUN = "that never ran on a node, or lack a size or a run time"
REPEATED = "listed twice"
HOUR = 3600


class GroupFigures(NamedTuple):
    """A mean is weighted by run time, over the jobs that tell it. It is None if none does."""

    jobs: int
    core_hours: float
    asked: float
    used: float | None
    wanted: float | None
    wasted_core_hours: float | None
    waited_core_hours: float | None
    suggested: int | None
    mean_hours: float
    jobs_with_used: int
    jobs_with_wanted: int


class Total:
    """Of one group. The sums of CPUs are in CPU seconds."""

    def __init__(self) -> None:
        self.jobs = self.jobs_with_used = self.jobs_with_wanted = 0
        self.seconds = self.asked = self.held = 0.0
        self.used_seconds = self.used = self.wasted = 0.0
        self.wanted_seconds = self.wanted = 0.0
        self.waited_seconds = self.waited = 0.0
        self.needed_seconds = self.needed = self.needed_asked = 0.0

    def add(self, job: CpuUse) -> None:
        _, seconds, asked, per_cpu, used, wanted = job
        self.jobs += 1
        self.seconds += seconds
        self.asked += asked * seconds
        self.held += asked / per_cpu * seconds
        if used is not None:
            self.jobs_with_used += 1
            self.used_seconds += seconds
            self.used += used * seconds
            self.wasted += max(asked / per_cpu - used, 0) * seconds
        if wanted is not None:
            self.jobs_with_wanted += 1
            self.wanted_seconds += seconds
            self.wanted += wanted * seconds
            if used is not None:
                self.waited_seconds += seconds
                self.waited += max(wanted - used, 0) * seconds
        if (needed := cpu_use.needed(job)) is not None:
            self.needed_seconds += seconds
            self.needed += needed * seconds
            self.needed_asked += asked * seconds

    def figures(self) -> GroupFigures:
        known = self.needed_seconds
        return GroupFigures(
            jobs=self.jobs,
            core_hours=self.held / HOUR,
            asked=self.asked / self.seconds,
            used=self.used / self.used_seconds if self.used_seconds else None,
            wanted=self.wanted / self.wanted_seconds if self.wanted_seconds else None,
            wasted_core_hours=self.wasted / HOUR if self.used_seconds else None,
            waited_core_hours=self.waited / HOUR if self.waited_seconds else None,
            suggested=cpu_use.suggested(self.needed_asked / known, self.needed / known) if known else None,
            mean_hours=self.seconds / self.jobs / HOUR,
            jobs_with_used=self.jobs_with_used,
            jobs_with_wanted=self.jobs_with_wanted,
        )


class Totals:
    """By the values of some attributes, and by whether a job started at the date `split` or later."""

    def __init__(self, job_ads: Iterable[Ad], by: Sequence[str], split: float = 0) -> None:
        self.groups: dict[tuple[tuple[str, ...], bool], Total] = defaultdict(Total)
        self.left_out: Counter[str] = Counter()
        names, seen = [name.lower() for name in by], ads.Seen()
        for ad in job_ads:
            if not (job := cpu_use.of(ad)) or (split and not job.start):
                self.left_out[NO_RUN] += 1
            elif seen.repeats(ad, job.start):
                self.left_out[REPEATED] += 1
            else:
                self.groups[tuple([ads.text(ad, name) for name in names]), job.start >= split].add(job)
