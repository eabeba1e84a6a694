"""The run times in a history, summed for each group of jobs that can be compared with each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple

from . import ads
from .ads import Ad

COMPLETED = 4
MIN_SECONDS = 10  # a shorter job is mostly start-up, and may have ended before it could say that it was pinned
PARTS = 20
# What SYSTEM_JOB_MACHINE_ATTRS may have copied from the machine. One of the models must be among them.
MODELS = ("CpuModelNumber", "CpuModel")
HARDWARE = (*MODELS, "CpuFamily", "CpuCacheSize", "Microarch", "DetectedCpus", "CpuSockets", "CpuPhysicalCores")
_HARDWARE = [f"machineattr{name.lower()}0" for name in HARDWARE]

UNFINISHED = "that failed or did not complete"
RESTARTED = "that ran more than once"
SHORT = f"that ran for less than {MIN_SECONDS} s"
INCOMPLETE = "without ClusterId, LastRemoteHost or their dates"
REPEATED = "listed twice"


class Cell(NamedTuple):
    """Jobs that differ only by chance."""

    batch: tuple[str, float, int]  # the access point, the cluster, and the jobs' size
    hardware: str  # empty where the history does not say
    machine: str
    pinned: bool
    part: int  # splits one machine's jobs, so that their spread shows


class Runs:
    def __init__(self, job_ads: Iterable[Ad]) -> None:
        self.cells: dict[Cell, list[float]] = defaultdict(lambda: [0, 0])  # the count, and the sum of log(seconds)
        self.left_out: Counter[str] = Counter()
        self._seen: set[object] = set()
        self._counted: Counter[bool] = Counter()
        for ad in job_ads:
            if reason := self._add(ad):
                self.left_out[reason] += 1

    def _add(self, ad: Ad) -> str:
        """Why the job is left out, if it is."""
        if (
            ad.get("jobstatus", COMPLETED) != COMPLETED
            or ad.get("exitcode")
            or ad.get("exitbysignal") in (True, "true")
        ):
            return UNFINISHED
        if ads.number(ad, "NumJobStarts") > 1:  # its attributes may be those of an earlier run
            return RESTARTED
        cluster, machine, seconds, job = ads.number(ad, "ClusterId"), ads.host(ad), _seconds(ad), ad.get("globaljobid")
        if not (cluster and machine) or seconds is None:
            return INCOMPLETE
        if seconds < MIN_SECONDS:
            return SHORT
        if job and str(job) in self._seen:
            return REPEATED
        self._seen.add(str(job))
        hardware = [ad.get(name) for name in _HARDWARE]
        pinned = str(ad.get("chirppinstatus")).startswith(("cpuset", "mask"))
        self._counted[pinned] += 1
        batch = str(job or "").partition("#")[0], cluster, ads.cpus(ad)
        kind = str(hardware) if any(each not in (None, "undefined") for each in hardware[: len(MODELS)]) else ""
        cell = self.cells[Cell(batch, kind, machine, pinned, self._counted[pinned] % PARTS)]
        cell[0] += 1
        cell[1] += log(seconds)
        return ""


def _seconds(ad: Ad) -> float | None:
    """Without the transfer of files, where the ad tells."""
    start = ads.number(ad, "JobCurrentStartExecutingDate") or ads.number(ad, "JobCurrentStartDate")
    end = ads.number(ad, "JobCurrentStartTransferOutputDate") or ads.number(ad, "CompletionDate")
    return end - start if start and end else ads.number(ad, "RemoteWallClockTime") or None
