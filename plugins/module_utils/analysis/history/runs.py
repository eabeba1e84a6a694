"""The jobs of a history that ran on a machine, with what a comparison needs to know of each."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from sys import intern
from typing import NamedTuple

from . import ads
from .ads import Ad

MIN_SECONDS = 10  # a shorter job is mostly start-up, and may have ended before it could say that it was pinned
RUN_TIME, CPU_TIME = "runtime", "cpu"  # the figures that are not attributes
PINNING_MODES = ("wrapper", "native", "static")
# What SYSTEM_JOB_MACHINE_ATTRS may have copied from the machine. One of the models must be among them.
MODELS = ("CpuModelNumber", "CpuModel")
HARDWARE = (*MODELS, "CpuFamily", "CpuCacheSize", "Microarch", "DetectedCpus")
_HARDWARE = [f"machineattr{name.lower()}0" for name in HARDWARE]
_SERIAL_NUMBER = re.compile(r"\d{3,}")

# What became of a job. The last three are the ways to lose one.
COMPLETED, RUNNING = "completed", "running"
FAILED, REMOVED, EVICTED = LOSSES = "failed", "were removed or held", "were evicted or ran again"
_OUTCOMES = {1: EVICTED, 3: REMOVED, 5: REMOVED, **dict.fromkeys(ads.ON_A_NODE, RUNNING)}  # by JobStatus

# Why a job is left out.
UNFINISHED = "that failed or did not complete"
SHORT = f"that ran for less than {MIN_SECONDS} s"
INCOMPLETE = "without LastRemoteHost or their dates"
REPEATED = "listed twice"


class Work(NamedTuple):
    """What makes jobs alike."""

    values: tuple[str, ...]  # of the attributes to group by
    cpus: int


@dataclass
class Run:
    """It has slots and shares its values, since there may be millions."""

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
    seconds: float  # so far, if it is still running
    figure: float | None  # the chosen attribute, or else the CPU time for each second of run time
    outcome: str
    says_pinned: bool | None  # None if the ad says nothing
    pinned: bool  # whether its machine pinned at that time, as far as can be told
    weight: float  # in the comparison that is under way

    @property
    def is_in_doubt(self) -> bool:
        """Its machine pinned other jobs at about that time, but its own ad does not say that it was pinned."""
        return self.pinned and not self.says_pinned


class Runs:
    def __init__(self, job_ads: Iterable[Ad], by: Sequence[str] = (), figure: str = "") -> None:
        self.by, self.figure = by, figure
        self.all: list[Run] = []  # in the order of their starts
        self.left_out: Counter[str] = Counter()
        self._names = [name.lower() for name in by]
        self._attribute = "" if figure in (RUN_TIME, CPU_TIME) else figure.lower()
        self._read(job_ads)
        self.all.sort(key=attrgetter("start"))
        ends = [run.start + run.seconds for run in self.all if run.outcome == COMPLETED]
        self.first_end, self.last_end = min(ends, default=0), max(ends, default=0)
        hardware = {run.machine: run.hardware for run in self.all if run.hardware}
        for run in self.all:
            run.hardware = run.hardware or hardware.get(run.machine, "")
            if run.outcome == RUNNING and run.seconds < MIN_SECONDS:
                run.seconds = max(self.last_end - run.start, MIN_SECONDS)

    def _read(self, job_ads: Iterable[Ad]) -> None:
        """A job that both the queue and the history list counts as the history has it, whichever comes first."""
        seen, queued = ads.Seen(), []
        for ad in job_ads:
            status = int(ads.number(ad, "jobstatus", ads.COMPLETED))
            if status in (ads.COMPLETED, 3):
                self._add(REPEATED if seen.repeats(ad) else self._run(ad, status))
            else:
                queued.append((ads.text(ad, "globaljobid"), self._run(ad, status)))
        for job, run in queued:
            self._add(REPEATED if seen.repeats({"globaljobid": job}) else run)

    def _add(self, run: Run | str) -> None:
        if isinstance(run, str):
            self.left_out[run] += 1
        else:
            self.all.append(run)

    def _run(self, ad: Ad, status: int) -> Run | str:
        """The job's last run, or the reason to leave it out."""
        outcome, machine = _outcome(ad, status), ads.host(ad)
        start, seconds = _times(ad, outcome)
        if not machine or not (seconds if outcome == COMPLETED else start or seconds):
            return UNFINISHED if outcome != COMPLETED else INCOMPLETE
        if outcome == COMPLETED and seconds < MIN_SECONDS:
            return SHORT
        if self._names:
            values = tuple([ads.text(ad, name) for name in self._names])
        else:
            values = ads.text(ad, "owner"), _command(ads.text(ad, "cmd"))
        if self._attribute:
            figure = ads.number(ad, self._attribute, None)
        else:
            cpu_seconds = ads.cpu_seconds(ad)
            figure = None if cpu_seconds is None or not seconds else _shared(round(cpu_seconds / seconds, 3))
        says_pinned = _says_pinned(ad)
        return Run(
            _work(values, ads.cpus(ad) or 1),
            intern(ads.text(ad, "globaljobid").partition("#")[0]),
            _shared(ads.number(ad, "clusterid")),
            _hardware(*[str(ad[name]) if name in ad else "" for name in _HARDWARE]),
            intern(machine),
            start,
            _shared(seconds),
            figure,
            outcome,
            says_pinned,
            bool(says_pinned),
            0,
        )


def _outcome(ad: Ad, status: int) -> str:
    if ads.number(ad, "numjobstarts") > 1:  # its attributes may be those of an earlier run
        return EVICTED
    if status != ads.COMPLETED:
        return _OUTCOMES.get(status, REMOVED)
    has_failed = ad.get("exitcode") and ads.text(ad, "exitcode") and ads.number(ad, "exitcode", None) != 0
    return FAILED if has_failed or ads.is_true(ad, "exitbysignal") else COMPLETED


def _times(ad: Ad, outcome: str) -> tuple[float, float]:
    """Its start and its length, without the transfer of files where the ad tells. What is not known is 0."""
    start = max(ads.date(ad, "jobcurrentstartexecutingdate"), ads.start(ad))
    if outcome == RUNNING:
        return start, max(ads.date(ad, "servertime") - start, 0) if start else 0
    end = ads.date(ad, "jobcurrentstarttransferoutputdate")
    if not end or end < start:
        end = ads.date(ad, "completiondate")
    if start and end:
        return start, max(end - start, 1)
    seconds = ads.number(ad, "remotewallclocktime")
    return start or max(end - seconds, 0), seconds


def _says_pinned(ad: Ad) -> bool | None:
    if status := ads.text(ad, "chirppinstatus"):
        return status.startswith(("cpuset", "mask"))
    mode = ads.text(ad, "machineattrcpuaffinitymode0")
    return mode in PINNING_MODES if mode else None


@lru_cache(maxsize=4096)
def _command(path: str) -> str:
    """A CE puts each job's copy of a program into a directory that has the job's number."""
    return _SERIAL_NUMBER.sub("*", path)


@lru_cache(maxsize=4096)
def _hardware(*values: str) -> str:
    known = ["" if value in ("None", "undefined") else value for value in values]
    return ",".join(known) if any(known[: len(MODELS)]) else ""


_work = lru_cache(maxsize=2**14)(Work)


@lru_cache(maxsize=2**14)
def _shared(number: float) -> float:
    """Equal numbers become one object, which saves memory."""
    return number
