"""Sums up the CPUs that groups of jobs asked for, used and wanted, weighted by their run time.

A job *wants* the CPUs that it uses or waits for. It *holds* the real CPUs that its request is worth, and *wastes* those
of them that it leaves idle. It *overuses* if it is unpinned and uses over OVERUSE times its slot's real CPUs.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import ads, request, run
from .ads import ON_THE_ACCESS_POINT, Ad
from .run import Run

NO_RUN = "that never ran on a node, or lack a size or a run time"
REPEATED = "listed twice"
HOUR = 3600
OVERUSE = 1.2  # Pinning slows an unpinned job that uses more than this multiple of its slot's CPUs.


class GroupFigures(NamedTuple):
    """GroupFigures is one row of `corepin jobs`. A figure is None if too few jobs were measured for it.

    The means and the suggestion come from the same jobs, weighted by run time.
    """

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
    overusing_core_hours: float


class SlowedOwner(NamedTuple):
    """A SlowedOwner sums up one owner's unpinned jobs that used more CPUs than their slots had."""

    owner: str
    jobs: int
    core_hours: float
    asked: float
    used: float


class Sums:
    """Sums adds up the figures of some runs. The sums of CPUs are in CPU seconds, and count every rank."""

    __slots__ = ("asked", "held", "jobs", "rank_seconds", "requests", "seconds", "used", "waited", "wasted")

    def __init__(self) -> None:
        self.jobs = 0
        self.seconds = self.rank_seconds = self.asked = self.held = self.used = self.waited = self.wasted = 0.0
        # This maps each pair of an actual and an advised request to the run time of its jobs.
        self.requests: dict[tuple[float, int | None], float] = defaultdict(float)

    def add(self, job: Run) -> None:
        """Adds one run. If its use was not measured, only its size and its time count."""
        seconds, used, mean = job.seconds * job.ranks, job.used, job.mean
        held = job.asked / job.per_cpu if job.per_cpu and job.per_cpu > 1 else job.asked
        self.jobs += 1
        self.seconds += job.seconds
        self.rank_seconds += seconds
        self.asked += job.asked * seconds
        self.held += held * seconds
        if used is not None:
            waited = mean.wanted - mean.used if mean else 0
            # A CPU that was withheld from a job is not one that the job wasted.
            idle = held - used - waited if waited and request.is_held_back(job) else held - used
            self.used += used * seconds
            self.waited += waited * seconds
            self.wasted += idle * seconds if idle > 0 else 0
            self.requests[job.asked, request.advise(job).request] += seconds

    def __add__(self, other: Sums) -> Sums:
        both = Sums()
        for name in set(self.__slots__) - {"requests"}:
            setattr(both, name, getattr(self, name) + getattr(other, name))
        for key, seconds in (*self.requests.items(), *other.requests.items()):
            both.requests[key] += seconds
        return both

    def suggested(self) -> int | None:
        """Returns the request_cpus to suggest for these jobs, or None if they differ in size or most have no advice.

        It starts from the median advice, weighted by run time. A suggestion to shrink must suit every job, so a median
        below the present request is raised to the largest advice, but not above that request. If the jobs ask for 8
        CPUs, most are advised 2 and a few 4, it returns 4.
        """
        named = sorted((cpus, seconds) for (_, cpus), seconds in self.requests.items() if cpus)
        sizes = {asked for asked, _ in self.requests}
        to_skip = self.rank_seconds / 2
        if len(sizes) == 1:
            for cpus, seconds in reversed(named):
                if (to_skip := to_skip - seconds) <= 0:
                    return max(cpus, min(named[-1][0], round(min(sizes))))
        return None


class GroupTotal:
    """A GroupTotal holds the sums of one group of jobs, kept apart by how much was measured of each job."""

    def __init__(self) -> None:
        self.with_wanted, self.with_used, self.unmeasured = Sums(), Sums(), Sums()
        self.overusing_seconds = 0.0  # the CPU seconds requested by the jobs that pinning would slow

    def figures(self) -> GroupFigures:
        """Returns the group's row.

        The means come from the jobs whose waiting was measured, if these have at least half of the measured run time.
        Otherwise they come from all jobs whose use was measured or, if there are none, from all jobs.
        """
        measured = self.with_wanted + self.with_used
        every = measured + self.unmeasured
        shows_wanted = self.with_wanted.rank_seconds >= max(self.with_used.rank_seconds, 1)
        fallback = measured if measured.jobs else every
        shown = self.with_wanted if shows_wanted else fallback
        return GroupFigures(
            jobs=every.jobs,
            core_hours=every.held / HOUR,
            asked=shown.asked / shown.rank_seconds,
            used=shown.used / shown.rank_seconds if measured.jobs else None,
            wanted=(shown.used + shown.waited) / shown.rank_seconds if shows_wanted else None,
            wasted_core_hours=measured.wasted / HOUR if measured.jobs else None,
            waited_core_hours=measured.waited / HOUR if self.with_wanted.jobs else None,
            suggested=shown.suggested(),
            mean_hours=every.seconds / every.jobs / HOUR,
            jobs_with_used=measured.jobs,
            jobs_with_wanted=self.with_wanted.jobs,
            overusing_core_hours=self.overusing_seconds / HOUR,
        )


class Totals:
    """Totals groups jobs by the attributes in `by`, and by whether they started at or after the date `split`.

    Jobs that started before the date `since` are ignored. Other jobs that cannot be used are counted in `left_out`.
    """

    def __init__(self, job_ads: Iterable[Ad], by: Sequence[str], split: float = 0, since: float = 0) -> None:
        self.groups: dict[tuple[tuple[str, ...], bool], GroupTotal] = defaultdict(GroupTotal)
        self.left_out: Counter[str] = Counter()
        self.missing_attributes = ""  # These are missing from the first unusable ad of a job that may have run.
        self._overusing: dict[str, Sums] = defaultdict(Sums)
        names, seen = [name.lower() for name in by], ads.SeenJobs()
        for ad in job_ads:
            job = run.of(ad)
            if 0 < job.start < since:
                continue
            is_local = "jobuniverse" in ad and ads.number(ad, "jobuniverse") in ON_THE_ACCESS_POINT
            if is_local or not (job.seconds and job.asked) or ((split or since) and not job.start):
                self.left_out[NO_RUN] += 1
                if not (is_local or self.missing_attributes):
                    self.missing_attributes = _missing_attributes(ad, job)
            elif seen.repeats(ad, job.start):
                self.left_out[REPEATED] += 1
            else:
                self._add(self.groups[tuple([ads.text(ad, name) for name in names]), job.start >= split], ad, job)

    def _add(self, total: GroupTotal, ad: Ad, job: Run) -> None:
        """Adds a run to its group's total, and to its owner's sums if pinning would slow it."""
        if job.used is None:
            total.unmeasured.add(job)
            return
        (total.with_wanted if job.mean else total.with_used).add(job)
        if job.used > OVERUSE * job.own_cpus and not run.is_pinned(ad, job) and job.seconds >= request.MIN_SECONDS:
            total.overusing_seconds += job.asked * job.seconds * job.ranks
            self._overusing[ads.text(ad, "owner")].add(job)

    def slowed_owners(self) -> list[SlowedOwner]:
        """Returns the owners whom pinning would slow, those with the most core-hours first."""
        owners = (
            SlowedOwner(
                owner, sums.jobs, sums.held / HOUR, sums.asked / sums.rank_seconds, sums.used / sums.rank_seconds
            )
            for owner, sums in self._overusing.items()
        )
        return sorted(owners, key=lambda each: (-each.core_hours, each.owner))


def _missing_attributes(ad: Ad, job: Run) -> str:
    """Returns the attributes that an unusable ad lacks, or "" if the ad shows that the job has not run."""
    if job.seconds:
        return "JobCurrentStartDate" if job.asked else "RequestCpus or CpusProvisioned"
    if job.outcome == run.RUNNING:
        return "" if job.start and "servertime" in ad else "JobCurrentStartDate and ServerTime"
    if job.outcome == run.INTERRUPTED or (job.start and ads.end(ad, job.start)):
        return ""
    return "JobCurrentStartDate and CompletionDate, or RemoteWallClockTime"
