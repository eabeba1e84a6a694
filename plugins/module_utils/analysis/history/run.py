"""Extracts a job's last run from its ad. `explain`, `jobs`, `compare` and `status JOB` all start here.

A run's time is the time in which the job could use a CPU, so it leaves out file transfers and suspensions. Its CPUs
are real CPUs, counted for one rank. An ad also keeps values from earlier runs, and those are ignored.

A figure is a measured number, such as the CPUs used. The service publishes its figures in the job's Chirp attributes. A
rank is one of a parallel job's slots; any other job has one rank.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ... import cpulist
from ...condor import chirp
from . import ads
from .ads import ON_A_NODE, Ad, date, number

ATTRIBUTES = (
    *("GlobalJobId", "JobStatus", "LastJobStatus", "JobUniverse", "ExitCode", "ExitBySignal", "JobSuccessExitCode"),
    *("RequestCpus", "CpusProvisioned", "MachineAttrCpus0", "MaxHosts", "NumJobStarts", "ServerTime"),
    *("JobStartDate", "JobCurrentStartDate", "JobCurrentStartExecutingDate", "JobCurrentStartTransferOutputDate"),
    *("CompletionDate", "LastVacateTime", "EnteredCurrentStatus", "LastRemoteWallClockTime", "RemoteWallClockTime"),
    *("CumulativeSuspensionTime", "RemoteUserCpu", "RemoteSysCpu", "CpusUsage"),
    *("ChirpPinnedCpus", "ChirpPinStatus", *chirp.FIGURES),
)
SHARES = "shares its "  # In ChirpPinStatus, this begins the remark that the job has no CPUs of its own.

# These are the outcomes of a run.
COMPLETED, FAILED, RUNNING, INTERRUPTED = "completed", "failed", "running", "interrupted"
_EXITED = COMPLETED, FAILED


class CpuDemand(NamedTuple):
    """A CpuDemand holds the mean CPUs that a job used over some time, and the mean CPUs that it used or waited for."""

    used: float
    wanted: float


@dataclass
class Run:
    """A Run holds the figures of a job's last run. A figure is None if it was not measured.

    The class has `__slots__`, which make it quicker to build than a named tuple.
    """

    __slots__ = (
        *("outcome", "start", "seconds", "suspended_seconds", "is_first", "ranks", "asked", "slot_cpus", "own_cpus"),
        *("per_cpu", "max_request", "used", "mean", "busiest", "peak_threads"),
    )

    outcome: str
    start: float  # 0 if the ad has no dates
    seconds: float  # 0 if unknown
    suspended_seconds: float
    is_first: bool  # whether the job had not run before
    ranks: int
    asked: float  # in slot CPUs, or 0 if unknown
    slot_cpus: float  # This exceeds `asked` if the schedd reused a larger slot for the job.
    own_cpus: float  # the real CPUs that its slot could count on
    per_cpu: float | None  # slot CPUs per real CPU
    max_request: float | None  # the most slot CPUs that its node holds
    used: float | None  # mean CPUs used over the whole run
    mean: CpuDemand | None  # the demand up to the service's last measurement
    busiest: CpuDemand | None  # the demand in the job's busiest phase
    peak_threads: float | None


def of(ad: Ad) -> Run:
    """Returns the last run of the job that an ad describes.

    This is called for millions of ads, so it tests whether an uncommon attribute is present before it parses the value.
    """
    outcome, is_first = outcome_of(ad), number(ad, "numjobstarts") <= 1
    # The Chirp attributes are read from `chirp_ad`, which is empty if they may belong to an earlier run.
    chirp_ad = ad if chirp_is_of_last_run(ad, is_first) else {}
    ranks = max(int(number(ad, "maxhosts")), 1) if "maxhosts" in ad else 1

    start, seconds, is_exact = _start_and_length(ad, outcome, is_first)
    suspended = (
        _suspended_seconds(ad, chirp_ad, is_first) if "cumulativesuspensiontime" in ad or "chirprunstart" in ad else 0
    )
    if suspended is None or (suspended and suspended >= seconds):
        suspended, is_exact = 0, False
    seconds -= suspended

    # The schedd's CPU times lag by many minutes until a job exits, and stay 0 if its node was lost.
    cpu_seconds = ads.cpu_seconds(ad) if seconds and is_exact else None
    used = used_so_far = number(chirp_ad, "chirpcpusused", None) if "chirpcpusused" in chirp_ad else None
    if cpu_seconds is not None and (outcome in _EXITED or (used is None and outcome == INTERRUPTED and cpu_seconds)):
        used = cpu_seconds / seconds / ranks
    elif used is None and is_first and not suspended and ranks == 1:
        used = number(ad, "cpususage", None)

    mean = busiest = peak_threads = None
    if used is not None and (wanted := number(chirp_ad, "chirpcpuswanted", None)) is not None:
        if used_so_far is None:  # Release 0.3.0 did not publish the use, and its mean included suspensions.
            used_so_far = used
            if suspended:
                wanted *= 1 + suspended / seconds
        mean = CpuDemand(used_so_far, wanted if wanted > used_so_far else used_so_far)
        if "chirpbusycpuswanted" in chirp_ad:
            busiest = CpuDemand(number(chirp_ad, "chirpbusycpusused"), number(chirp_ad, "chirpbusycpuswanted"))
        if "chirppeakthreads" in chirp_ad:
            peak_threads = number(chirp_ad, "chirppeakthreads", None)

    slot_cpus = number(ad, "cpusprovisioned") or number(ad, "machineattrcpus0") or number(ad, "requestcpus")
    asked = number(ad, "requestcpus") or slot_cpus
    per_cpu = max_request = None
    if "chirpslotcpuspercpu" in chirp_ad:
        per_cpu, max_request = (
            number(chirp_ad, "chirpslotcpuspercpu") or None,
            number(chirp_ad, "chirpmaxrequestcpus") or None,
        )
    elif "chirppinnedcpus" in chirp_ad:
        per_cpu = _per_cpu_from_mask(
            slot_cpus, ads.text(chirp_ad, "chirppinnedcpus"), ads.text(chirp_ad, "chirppinstatus")
        )
    own_cpus = slot_cpus / per_cpu if per_cpu else slot_cpus
    return Run(
        outcome,
        start,
        seconds,
        suspended,
        is_first,
        ranks,
        asked,
        slot_cpus,
        own_cpus,
        per_cpu,
        max_request,
        used,
        mean,
        busiest,
        peak_threads,
    )


def is_pinned(ad: Ad, job: Run) -> bool:
    """Returns whether the ad says that the job's last run was pinned."""
    return chirp_is_of_last_run(ad, job.is_first) and ads.text(ad, "chirppinstatus").startswith(("cpuset", "mask"))


def outcome_of(ad: Ad) -> str:
    """Returns COMPLETED, FAILED, RUNNING or INTERRUPTED.

    FAILED is an exit by a signal or with a code other than that of success. INTERRUPTED is an idle or held job, or one
    that was removed before it completed. An ad without JobStatus counts as that of a job that has exited.
    """
    status = number(ad, "jobstatus", ads.COMPLETED)
    if status != ads.COMPLETED:
        if status in ON_A_NODE:
            return RUNNING
        if status != ads.REMOVED or not _had_completed(ad):
            return INTERRUPTED
    if (ad.get("exitcode") or "jobsuccessexitcode" in ad) and ads.text(ad, "exitcode"):
        return COMPLETED if number(ad, "exitcode", None) == number(ad, "jobsuccessexitcode") else FAILED
    return FAILED if ad.get("exitbysignal") and ads.is_true(ad, "exitbysignal") else COMPLETED


def chirp_is_of_last_run(ad: Ad, is_first: bool) -> bool:
    """Returns whether the ad's Chirp attributes belong to the job's last run.

    Release 0.3.0 did not publish ChirpRunStart, so its attributes are trusted only if the job ran once.
    """
    if (
        "chirprunstart" in ad
        and (published := date(ad, "chirprunstart"))
        and (start := date(ad, "jobcurrentstartdate"))
    ):
        return published == start
    return is_first


def _had_completed(ad: Ad) -> bool:
    """Returns whether a removed job had completed first. A spooled job stays in the queue until it is removed."""
    if last_status := number(ad, "lastjobstatus"):
        return last_status == ads.COMPLETED
    has_exited = number(ad, "exitcode", None) is not None or ads.is_true(ad, "exitbysignal")
    return has_exited and date(ad, "completiondate") >= max(ads.start(ad), 1)


def _start_and_length(ad: Ad, outcome: str, is_first: bool) -> tuple[float, float, bool]:
    """Returns the start and the length of the last run, and whether that length surely excludes earlier runs."""
    start = date(ad, "jobcurrentstartdate")
    executing = date(ad, "jobcurrentstartexecutingdate") if "jobcurrentstartexecutingdate" in ad else 0
    is_known = bool(start or executing)
    start = start or executing or date(ad, "jobstartdate")
    if outcome == RUNNING:
        start = max(start, executing)
        return start, max(date(ad, "servertime") - start, 0) if start and (is_known or is_first) else 0, True
    end = ads.end(ad, start) if start else date(ad, "completiondate")
    if not (is_known and end):
        # JobStartDate is of the first run, and RemoteWallClockTime is the sum of all runs.
        last = number(ad, "lastremotewallclocktime")
        between_dates = end - start if start and end else 0
        seconds = last or min(filter(None, (number(ad, "remotewallclocktime"), between_dates)), default=0)
        is_exact = bool(last) or (is_first and between_dates <= 1.01 * seconds + 1)
        return max(end - seconds, start), seconds, is_exact
    if start < executing < end:
        start = executing
    if "jobcurrentstarttransferoutputdate" in ad and outcome != INTERRUPTED:
        sending = date(ad, "jobcurrentstarttransferoutputdate")
        end = sending if start < sending < end else end
    if "remotewallclocktime" in ad:
        return start, min(end - start, number(ad, "remotewallclocktime") or end - start), True
    return start, end - start, True


def _suspended_seconds(ad: Ad, chirp_ad: Ad, is_first: bool) -> float | None:
    """Returns the seconds for which the last run was suspended, or None if that is unknown.

    HTCondor's own counter sums all runs, and may miss a suspension by the node's policy.
    """
    counted, measured = number(ad, "cumulativesuspensiontime"), number(chirp_ad, "chirpsuspendedseconds", None)
    if is_first or not counted:
        return counted or measured or 0
    return measured


@lru_cache(maxsize=4096)
def _per_cpu_from_mask(slot_cpus: float, listed: str, pin_status: str) -> float | None:
    """Returns the slot CPUs per real CPU, from the size of the job's mask, or None if the job shared that mask.

    This serves the ads of release 0.3.0, which did not publish the ratio.
    """
    try:
        real_cpus = 0 if SHARES in pin_status else len(cpulist.parse(listed))
    except ValueError:  # A job can write anything into these attributes.
        return None
    return slot_cpus / real_cpus if real_cpus and slot_cpus else None
