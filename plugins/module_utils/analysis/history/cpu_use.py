"""What a job asked for, used and wanted in its last run, and what it should ask for."""

from __future__ import annotations

from functools import lru_cache
from math import ceil
from typing import NamedTuple

from ... import cpulist
from . import ads
from .ads import COMPLETED, ON_A_NODE, ON_THE_ACCESS_POINT, Ad

ATTRIBUTES = (
    *("GlobalJobId", "JobStatus", "JobUniverse", "RequestCpus", "CpusProvisioned", "ServerTime"),
    *("JobStartDate", "JobCurrentStartDate", "JobCurrentStartExecutingDate", "JobCurrentStartTransferOutputDate"),
    *("CompletionDate", "LastVacateTime", "EnteredCurrentStatus", "LastRemoteWallClockTime", "RemoteWallClockTime"),
    *("RemoteUserCpu", "RemoteSysCpu", "CpusUsage", "ChirpCpusWanted", "ChirpPinnedCpus", "ChirpPinStatus"),
)
SHARES_ITS_NODE = "shares its NUMA node"  # a remark in ChirpPinStatus
SLACK = 0.25  # of a CPU, which a job's helpers may take without calling for another
WELL_USED = 0.75  # of a request, from which on it should stay


class CpuUse(NamedTuple):
    """`used` and `wanted` are means over the run, in real CPUs. They are None where they were not measured."""

    start: float  # 0 where the ad has no dates
    seconds: float
    asked: float  # in slot CPUs
    per_cpu: float  # the slot CPUs that one real CPU cost
    used: float | None
    wanted: float | None


def of(ad: Ad) -> CpuUse | None:
    """None for a job that never ran on a node, or whose size or run time the ad does not tell."""
    status, start = ads.number(ad, "jobstatus"), ads.start(ad)
    if start:
        start, seconds = _run(ad, status, start)
    else:
        seconds = ads.number(ad, "lastremotewallclocktime") or ads.number(ad, "remotewallclocktime")
    slot_cpus = ads.number(ad, "cpusprovisioned")
    asked = ads.number(ad, "requestcpus") or slot_cpus
    if seconds <= 0 or not asked or ads.number(ad, "jobuniverse") in ON_THE_ACCESS_POINT:
        return None
    # The schedd's CPU times lag by many minutes while a job runs, and stay 0 if its node was lost.
    cpu_seconds = ads.cpu_seconds(ad)
    is_final = status not in ON_A_NODE and (cpu_seconds or status == COMPLETED)
    used = cpu_seconds / seconds if is_final and cpu_seconds is not None else ads.number(ad, "cpususage", None)
    real_cpus = _real_cpus(ads.text(ad, "chirppinnedcpus"), ads.text(ad, "chirppinstatus"))
    per_cpu = slot_cpus / real_cpus if 0 < real_cpus < slot_cpus else 1
    return CpuUse(start, seconds, asked, per_cpu, used, ads.number(ad, "chirpcpuswanted", None))


def _run(ad: Ad, status: float, start: float) -> tuple[float, float]:
    """Its start and its length. The transfer of files is left out, where the ad tells of it."""
    end = ads.date(ad, "servertime") if status in ON_A_NODE else ads.end(ad, start)
    if start <= (executing := ads.date(ad, "jobcurrentstartexecutingdate")) < end:
        start = executing
    if status == COMPLETED and start < (sending := ads.date(ad, "jobcurrentstarttransferoutputdate")) < end:
        end = sending
    return start, end - start


@lru_cache(maxsize=4096)
def _real_cpus(listed: str, pin_status: str) -> int:
    """How many it had for its slot, or 0 if that is not known."""
    try:
        return 0 if SHARES_ITS_NODE in pin_status else len(cpulist.parse(listed))
    except ValueError:  # a job can write these attributes
        return 0


def needed(job: CpuUse) -> float | None:
    """In slot CPUs. A pinned job cannot use more than it has, so what it wanted comes first."""
    if job.wanted is None:
        return None if job.used is None else job.used * job.per_cpu
    return max(job.wanted, job.used or 0) * job.per_cpu


def suggested(asked: float, needed: float, per_cpu: float = 1) -> int:
    """A request that is about right stays as it is."""
    if WELL_USED * asked <= needed <= asked + SLACK * per_cpu:
        return max(1, round(asked))
    return max(1, ceil(needed - SLACK))
