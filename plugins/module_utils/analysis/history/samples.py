"""Reduces the runs of a history to what `corepin compare` needs to know about them.

It compares two sides, the pinned and the unpinned jobs, by their run time or by another number, the *figure*.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import ceil, log2
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from . import ads, run
from .ads import Ad
from .run import COMPLETED, FAILED, RUNNING

MIN_SECONDS = 10  # A shorter job is mostly start-up, and may have ended before its pinning was published.
RUN_TIME, CPU_TIME = "runtime", "cpu"  # the figures that are not attributes
PINNING_MODES = ("wrapper", "native", "static")
# SYSTEM_JOB_MACHINE_ATTRS may copy these machine attributes into a job's ad. At least one of MODELS is needed.
MODELS = ("CpuModelNumber", "CpuModel")
HARDWARE = (*MODELS, "CpuFamily", "CpuCacheSize", "Microarch", "DetectedCpus")
_HARDWARE = [f"machineattr{name.lower()}0" for name in HARDWARE]
_SERIAL_NUMBER = re.compile(r"\d{3,}")

# This maps each request other than CPUs to the attribute that stands in if the request is an expression.
REQUESTS = {"RequestMemory": "MemoryProvisioned", "RequestDisk": "", "RequestGpus": ""}
_REQUESTS = [(name.lower(), other.lower()) for name, other in REQUESTS.items()]

REMOVED, EVICTED = "were removed or held", "were evicted or ran again"
LOSSES = FAILED, REMOVED, EVICTED  # the outcomes by which a job is lost

# These are the reasons for leaving a job out. Each follows a count of jobs in the report.
UNFINISHED = "that failed or did not complete"
SHORT = f"that ran for less than {MIN_SECONDS} s"
INCOMPLETE = "without LastRemoteHost or their dates"
REPEATED = "listed twice"


class Work(NamedTuple):
    """A Work describes a kind of job. Jobs with equal Work count as alike."""

    values: tuple[str, ...]  # the values of the attributes to group by
    cpus: int  # summed over all ranks
    requests: tuple[int, ...]  # the rounded amounts of REQUESTS, with 0 for a missing request


@dataclass
class Sample:
    """A Sample is one job's last run. It has `__slots__` and shares equal values, since there may be millions."""

    __slots__ = (
        *("work", "access_point", "cluster", "hardware", "machine"),
        *("start", "seconds", "figure", "outcome", "says_pinned", "pinned", "weight"),
    )
    work: Work
    access_point: str
    cluster: float
    hardware: str  # empty where the history does not say
    machine: str
    start: float
    seconds: float  # the run time, or the time so far for a running job
    figure: float | None  # the chosen attribute, or else the CPU time for each second of run time
    outcome: str
    says_pinned: bool | None  # None if the ad says nothing
    pinned: bool  # whether its machine pinned at that time, as far as is known
    weight: float  # Each comparison in analysis/trial/method.py sets this anew.

    @property
    def may_be_pinned(self) -> bool:
        """Returns whether the job's machine pinned at about that time, although the job's ad does not confirm it."""
        return self.pinned and not self.says_pinned


class Samples:
    """Samples holds the usable runs of a history, and counts the other jobs by the reason for leaving them out.

    `by` names the attributes that make jobs alike; by default these are the owner, the command and the requests.
    `figure` is RUN_TIME, CPU_TIME, the name of an attribute, or "" if the user chose none.
    """

    def __init__(self, job_ads: Iterable[Ad], by: Sequence[str] = (), figure: str = "") -> None:
        self.by, self.figure = by, figure
        self.all: list[Sample] = []  # in the order of their starts
        self.left_out: Counter[str] = Counter()
        self._names = [name.lower() for name in by]
        self._attribute = "" if figure in (RUN_TIME, CPU_TIME) else figure.lower()
        self._read(job_ads)
        self.all.sort(key=attrgetter("start"))
        ends = [job.start + job.seconds for job in self.all if job.outcome == COMPLETED]
        self.first_end, self.last_end = min(ends, default=0), max(ends, default=0)
        # If an ad does not name the hardware, another job of the same machine may.
        hardware = {job.machine: job.hardware for job in self.all if job.hardware}
        for job in self.all:
            job.hardware = job.hardware or hardware.get(job.machine, "")
            if job.outcome == RUNNING and job.seconds < MIN_SECONDS:
                job.seconds = max(self.last_end - job.start, MIN_SECONDS)

    def _read(self, job_ads: Iterable[Ad]) -> None:
        """Adds a sample for each ad. If both the queue and the history list a job, the history's ad counts."""
        seen, queued = ads.SeenJobs(), []
        for ad in job_ads:
            status = int(ads.number(ad, "jobstatus", ads.COMPLETED))
            if status in (ads.COMPLETED, ads.REMOVED):
                self._add(REPEATED if seen.repeats(ad) else self._sample(ad, status))
            else:
                queued.append((ads.text(ad, "globaljobid"), self._sample(ad, status)))
        for job, sample in queued:
            self._add(REPEATED if seen.repeats({"globaljobid": job}) else sample)

    def _add(self, sample: Sample | str) -> None:
        """Keeps a sample, or counts the reason for which a job is left out."""
        if isinstance(sample, str):
            self.left_out[sample] += 1
        else:
            self.all.append(sample)

    def _sample(self, ad: Ad, status: int) -> Sample | str:
        """Returns the job's last run, or the reason to leave it out.

        A job is left out if its ad lacks the machine or the dates, or if it completed in less than MIN_SECONDS.
        """
        job, machine = run.of(ad), ads.host(ad)
        outcome = REMOVED if job.outcome == run.INTERRUPTED else job.outcome
        outcome = EVICTED if status == ads.IDLE or not job.is_first else outcome
        # Only pinned nodes measure all suspensions, so leaving them out would favour that side.
        start, seconds = job.start, job.seconds + job.suspended_seconds
        if not machine or not (start or seconds):
            return UNFINISHED if outcome != COMPLETED else INCOMPLETE
        if outcome == COMPLETED and seconds < MIN_SECONDS:
            return SHORT if seconds or ads.end(ad, start) else INCOMPLETE
        requests: tuple[int, ...] = ()
        if self._names:
            values = tuple([ads.text(ad, name) for name in self._names])
        else:
            values = ads.text(ad, "owner"), _without_serial_numbers(ads.text(ad, "cmd"))
            requests = tuple([_rounded(ads.number(ad, name) or ads.number(ad, other)) for name, other in _REQUESTS])
        if self._attribute:
            figure = ads.number(ad, self._attribute, None)
        else:
            cpu_seconds = ads.cpu_seconds(ad)
            figure = None if cpu_seconds is None or not seconds else _interned(round(cpu_seconds / seconds, 3))
        says_pinned = _says_pinned(ad)
        return Sample(
            _work(values, (ceil(job.slot_cpus) or 1) * job.ranks, requests),
            intern(ads.text(ad, "globaljobid").partition("#")[0]),
            _interned(ads.number(ad, "clusterid")),
            _hardware(*[str(ad[name]) if name in ad else "" for name in _HARDWARE]),
            intern(machine),
            start,
            _interned(seconds),
            figure,
            outcome,
            says_pinned,
            bool(says_pinned),
            0,
        )


def _says_pinned(ad: Ad) -> bool | None:
    """Returns whether the ad says that the job was pinned, or None if it says nothing.

    Without ChirpPinStatus, it goes by the attributes that the ad has copied from its machine.

    If the job ran again, the answer may be about an earlier run. It then shows from which side the job was evicted.
    """
    if status := ads.text(ad, "chirppinstatus"):
        return status.startswith(("cpuset", "mask"))
    if ads.text(ad, "machineattrcpupinningready0").lower() == "false":  # Pinning was switched off, or had a fault.
        return False
    mode = ads.text(ad, "machineattrcpuaffinitymode0")
    return mode in PINNING_MODES if mode else None


@lru_cache(maxsize=4096)
def _rounded(amount: float) -> int:
    """Rounds a request to a power of the square root of 2, so that requests within about 40% count as alike."""
    return round(2 ** (round(2 * log2(amount)) / 2)) if amount else 0


@lru_cache(maxsize=4096)
def _without_serial_numbers(path: str) -> str:
    """Returns a command's path with long numbers masked, since a CE copies it into a numbered directory per job."""
    return _SERIAL_NUMBER.sub("*", path)


@lru_cache(maxsize=4096)
def _hardware(*values: str) -> str:
    """Joins the values of HARDWARE into one name, or returns "" if the CPU model is unknown."""
    known = ["" if value in ("None", "undefined") else value for value in values]
    return ",".join(known) if any(known[: len(MODELS)]) else ""


_work = lru_cache(maxsize=2**14)(Work)


@lru_cache(maxsize=2**14)
def _interned(number: float) -> float:
    """Returns one shared object for all equal numbers, which saves memory."""
    return number
