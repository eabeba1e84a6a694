"""One node's runs, from job ads. An ad tells of its job's last run only."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from math import ceil
from typing import NamedTuple

from ..history import ads
from ..history.ads import Ad
from ..placement.make_room.movable import MoveLimits, tolerates_moves
from .simulation import Job

LAST_DATE = 10**11  # in seconds; any later one must be in milliseconds
RUNNING = 2
ON_THE_ACCESS_POINT = (7, 12)  # the scheduler and local universes

NO_SIZE = "with no number in CpusProvisioned or RequestCpus"
NO_END = "with no end time"
REPEATED = "listed twice"
EARLIER = "earlier runs of restarted jobs"


class Run(NamedTuple):
    start: float
    end: float
    job: Job
    wanted: float | None = None  # the CPUs that it kept busy on average, if that is known


class History:
    """The runs on one host, and how many are left out for each reason."""

    def __init__(self, host: str) -> None:
        self.host = host
        self.runs: list[Run] = []
        self.left_out: Counter[str] = Counter()
        self._seen: set[tuple[str, float]] = set()

    def add(self, ad: Ad, start: float) -> None:
        job, end, cpus = str(ad.get("globaljobid", "")), _end(ad, start), ads.cpus(ad)
        if job and (job, start) in self._seen:
            self.left_out[REPEATED] += 1
            return
        self._seen.add((job, start))
        self.left_out[EARLIER] += int(max(ads.number(ad, "NumJobStarts") - 1, 0))
        if end and cpus:
            self.runs.append(Run(start, end, _job(ad, cpus), _wanted(ad, end - start)))
        else:
            self.left_out[NO_SIZE if end else NO_END] += 1


def of_node(job_ads: Iterable[Ad], name: str | None) -> History:
    """The name may lack the domain, and may be None where all jobs ran on one host."""
    jobs_by_host: Counter[str] = Counter()
    histories: dict[str, History] = {}
    for ad in job_ads:
        start = ads.number(ad, "JobCurrentStartDate") or ads.number(ad, "JobStartDate")
        if start > LAST_DATE:
            raise ValueError(f"the start date {start} is not in seconds; give the dates as condor_history prints them")
        if start and ad.get("jobuniverse") not in ON_THE_ACCESS_POINT:
            host = ads.host(ad)
            jobs_by_host[host] += 1
            if name is None or f"{host}.".startswith(f"{name.lower()}."):
                histories.setdefault(host, History(host)).add(ad, start)
    if not jobs_by_host:
        raise ValueError("no job in the history has run on a node; if it lacks JobCurrentStartDate, add that attribute")
    if len(histories) > 1:
        histories.pop("", None)  # grid jobs name no host
    if len(histories) != 1:
        problem = "the history has jobs of several hosts" if histories else f"no job in the history ran on {name}"
        busiest = ", ".join(f"{host} ({jobs})" for host, jobs in jobs_by_host.most_common(5) if host)
        mend = f"name one with --host; most jobs ran on {busiest}" if busiest else "it lacks LastRemoteHost"
        raise ValueError(f"{problem}; {mend}")
    [history] = histories.values()
    return history


def _end(ad: Ad, start: float) -> float:
    """A job that did not complete may have left the node long before it left the queue, so the first sign counts."""
    if ads.number(ad, "CompletionDate") >= start:
        return ads.number(ad, "CompletionDate")
    dates = (ads.number(ad, name) for name in ("LastVacateTime", "EnteredCurrentStatus"))
    durations = (ads.number(ad, name) for name in ("LastRemoteWallClockTime", "RemoteWallClockTime"))
    signs = () if ad.get("jobstatus") == RUNNING else (*dates, *(start + seconds for seconds in durations))
    return min((time for time in signs if time > start), default=0)


def _job(ad: Ad, cpus: int) -> Job:
    placement, max_sockets = str(ad.get("cpuplacement", "")).strip().lower(), ads.number(ad, "CpuMaxSockets")
    used_mb = int(ads.number(ad, "ResidentSetSize")) // 1024
    memory_mb = ceil(ads.number(ad, "MemoryProvisioned") or ads.number(ad, "RequestMemory")) or used_mb
    may_move = tolerates_moves(placement, max_sockets, ad.get("jobuniverse"), bool(ad.get("assignedgpus")))
    # A job that asks for sockets gets whole cores too.
    return Job(cpus, memory_mb, MoveLimits(used_mb) if may_move else None, placement or "compact" * bool(max_sockets))


def _wanted(ad: Ad, seconds: float) -> float | None:
    """The CPU times are those of its last run. A time of 0 is known, and a missing one is not."""
    if not seconds or not isinstance(ad.get("remoteusercpu"), (int, float)):
        return None
    return (ads.number(ad, "RemoteUserCpu") + ads.number(ad, "RemoteSysCpu")) / seconds
