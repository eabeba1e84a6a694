"""The run times in a history, with what tells which jobs can be compared with each other."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from math import log
from sys import intern
from typing import NamedTuple

from . import ads
from .ads import COMPLETED, Ad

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


class Run(NamedTuple):
    """It is flat and shares its strings, since there may be millions."""

    access_point: str
    cluster: float
    cpus: int
    hardware: str  # empty where the history does not say
    machine: str
    pinned: bool
    part: int  # splits one machine's jobs, so that their spread shows
    log_seconds: float


class Runs:
    def __init__(self, job_ads: Iterable[Ad]) -> None:
        self.all: list[Run] = []  # sorted, so like jobs stand together
        self.left_out: Counter[str] = Counter()
        self._counted: Counter[bool] = Counter()
        seen = ads.Seen()
        for ad in job_ads:
            if reason := self._add(ad, seen):
                self.left_out[reason] += 1
        self.all.sort()

    def _add(self, ad: Ad, seen: ads.Seen) -> str:
        """Why the job is left out, if it is."""
        has_failed = ads.text(ad, "exitcode") and ads.number(ad, "exitcode", None) != 0
        if has_failed or ads.is_true(ad, "exitbysignal") or ads.number(ad, "jobstatus", COMPLETED) != COMPLETED:
            return UNFINISHED
        if ads.number(ad, "numjobstarts") > 1:  # its attributes may be those of an earlier run
            return RESTARTED
        cluster, machine, seconds = ads.number(ad, "clusterid"), ads.host(ad), _seconds(ad)
        if not (cluster and machine) or seconds is None:
            return INCOMPLETE
        if seconds < MIN_SECONDS:
            return SHORT
        if seen.repeats(ad):
            return REPEATED
        hardware = [ads.text(ad, name) for name in _HARDWARE]
        pinned = ads.text(ad, "chirppinstatus").startswith(("cpuset", "mask"))
        self._counted[pinned] += 1
        batch = intern(ads.text(ad, "globaljobid").partition("#")[0]), cluster, ads.cpus(ad)
        kind = intern(",".join(hardware)) if any(hardware[: len(MODELS)]) else ""
        self.all.append(Run(*batch, kind, intern(machine), pinned, self._counted[pinned] % PARTS, log(seconds)))
        return ""


def _seconds(ad: Ad) -> float | None:
    """Without the transfer of files, where the ad tells."""
    start = ads.date(ad, "jobcurrentstartexecutingdate") or ads.date(ad, "jobcurrentstartdate")
    end = ads.date(ad, "jobcurrentstarttransferoutputdate") or ads.date(ad, "completiondate")
    return end - start if start and end else ads.number(ad, "remotewallclocktime") or None
