"""Extracts one node's runs from job ads. An ad describes only the last run of its job."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from ..history import ads
from ..history.ads import ON_THE_ACCESS_POINT, Ad
from .simulation import ReplayedJob

NO_SIZE = "with no number in CpusProvisioned or RequestCpus"
NO_END = "with no end time"
REPEATED = "listed twice"
EARLIER = "earlier runs of restarted jobs"


class ReplayedRun(NamedTuple):
    """Describes one run of a job, with its start and end in seconds since the epoch."""

    start: float
    end: float
    job: ReplayedJob
    wanted: float | None = None  # how many CPUs the job kept busy on average, if known


class History:
    """Holds the runs on one host, and counts how many runs are left out for each reason."""

    def __init__(self, host: str) -> None:
        self.host = host
        self.runs: list[ReplayedRun] = []
        self.left_out: Counter[str] = Counter()

    def add(self, ad: Ad, start: float, seen: ads.SeenJobs) -> None:
        """Adds the run that the ad describes, or counts the reason why it is left out.

        The job's earlier runs, which the ad does not describe, are counted as left out too.
        """
        if seen.repeats(ad, start):
            self.left_out[REPEATED] += 1
            return
        end, cpus = ads.end(ad, start), ads.cpus(ad)
        self.left_out[EARLIER] += int(max(ads.number(ad, "numjobstarts") - 1, 0))
        if end and cpus:
            self.runs.append(ReplayedRun(start, end, _job(ad, cpus), _busy_cpus(ad, end - start)))
        else:
            self.left_out[NO_SIZE if end else NO_END] += 1


def of_node(job_ads: Iterable[Ad], name: str | None) -> History:
    """Returns the history of the host with this name, or raises `ValueError` unless exactly one host matches.

    The name may lack the domain. It may be None if all jobs ran on one host.

    Jobs that never started, or that ran on the access point, are ignored.
    """
    jobs_by_host: Counter[str] = Counter()
    histories: dict[str, History] = {}
    seen = ads.SeenJobs()
    for ad in job_ads:
        if (start := ads.start(ad)) and ads.number(ad, "jobuniverse") not in ON_THE_ACCESS_POINT:
            host = ads.host(ad)
            jobs_by_host[host] += 1
            if name is None or f"{host}.".startswith(f"{name.lower()}."):
                histories.setdefault(host, History(host)).add(ad, start, seen)
    if not jobs_by_host:
        raise ValueError("no job in the history has run on a node; if it lacks JobCurrentStartDate, add that attribute")
    if len(histories) > 1:
        histories.pop("", None)  # Grid jobs name no host.
    if len(histories) != 1:
        problem = "the history has jobs of several hosts" if histories else f"no job in the history ran on {name}"
        busiest = ", ".join(f"{host} ({jobs})" for host, jobs in jobs_by_host.most_common(5) if host)
        advice = f"name one with --host; most jobs ran on {busiest}" if busiest else "it lacks LastRemoteHost"
        raise ValueError(f"{problem}; {advice}")
    [history] = histories.values()
    return history


def _job(ad: Ad, cpus: int) -> ReplayedJob:
    """Returns what the ad says about the job's size and placement."""
    placement, max_sockets = ads.text(ad, "cpuplacement").strip().lower(), ads.number(ad, "cpumaxsockets")
    used_mb = int(ads.number(ad, "residentsetsize")) // 1024
    memory_mb = ceil(ads.number(ad, "memoryprovisioned") or ads.number(ad, "requestmemory")) or used_mb
    universe, has_gpus = ads.number(ad, "jobuniverse"), bool(ads.text(ad, "assignedgpus"))
    return _interned(ReplayedJob(cpus, memory_mb, used_mb, placement, max(int(max_sockets), 0), universe, has_gpus))


@lru_cache(maxsize=1 << 16)
def _interned(job: ReplayedJob) -> ReplayedJob:
    """Returns one object for all equal jobs, which halves the memory that a long history takes."""
    return job


def _busy_cpus(ad: Ad, seconds: float) -> float | None:
    """Returns how many CPUs the job kept busy on average, or None if the ad does not say."""
    cpu_seconds = ads.cpu_seconds(ad)
    return cpu_seconds / seconds if seconds and cpu_seconds is not None else None
