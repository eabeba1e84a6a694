"""What a run is: the last stay of a job on its nodes. `explain`, `jobs`, `compare` and `status JOB` all start here.

Its time is that for which the job could use a CPU, so it leaves out the transfer of files and suspensions. Its CPUs
are real ones, and those of one rank. An ad keeps what earlier runs have left in it, and none of that belongs to it.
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
SHARES = "shares its "  # begins the remark in ChirpPinStatus that the job has no CPUs of its own

# What has become of a job.
COMPLETED, FAILED, RUNNING, INTERRUPTED = "completed", "failed", "running", "interrupted"
_EXITED = COMPLETED, FAILED


class CpuDemand(NamedTuple):
    """The mean CPUs that a job used over some time, and those that it used or waited for."""

    used: float
    wanted: float


@dataclass
class Run:
    """A figure is None where it was not measured. It has slots, which make it quicker to build than a tuple."""

    __slots__ = (
        *("outcome", "start", "seconds", "suspended_seconds", "is_first", "ranks", "asked", "slot_cpus", "own_cpus"),
        *("per_cpu", "max_request", "used", "mean", "busiest", "peak_threads"),
    )

    outcome: str
    start: float  # 0 where the ad has no dates
    seconds: float  # 0 where the ad does not tell
    suspended_seconds: float
    is_first: bool  # whether the job had not run before
    ranks: int
    asked: float  # in slot CPUs, or 0 where the ad does not tell
    slot_cpus: float  # more than it asked for if it reused a larger claim
    own_cpus: float  # the real CPUs that its slot could count on
    per_cpu: float | None  # the slot CPUs that make a real one
    max_request: float | None  # the most slot CPUs that its node holds
    used: float | None  # over the whole run
    mean: CpuDemand | None  # up to the service's last measurement
    busiest: CpuDemand | None  # in its busiest phase
    peak_threads: float | None


def of(ad: Ad) -> Run:
    """This runs for each of millions of ads, so it tests for an attribute that many lack before it reads that."""
    outcome, is_first = outcome_of(ad), number(ad, "numjobstarts") <= 1
    told = ad if has_own_figures(ad, is_first) else {}
    ranks = max(int(number(ad, "maxhosts")), 1) if "maxhosts" in ad else 1

    start, seconds, is_exact = _span(ad, outcome, is_first)
    suspended = _suspension(ad, told, is_first) if "cumulativesuspensiontime" in ad or "chirprunstart" in ad else 0
    if suspended is None or (suspended and suspended >= seconds):
        suspended, is_exact = 0, False
    seconds -= suspended

    # The schedd's CPU times lag by many minutes until a job exits, and stay 0 if its node was lost.
    cpu_seconds = ads.cpu_seconds(ad) if seconds and is_exact else None
    used = used_so_far = number(told, "chirpcpusused", None) if "chirpcpusused" in told else None
    if cpu_seconds is not None and (outcome in _EXITED or (used is None and outcome == INTERRUPTED and cpu_seconds)):
        used = cpu_seconds / seconds / ranks
    elif used is None and is_first and not suspended and ranks == 1:
        used = number(ad, "cpususage", None)

    mean = busiest = peak_threads = None
    if used is not None and (wanted := number(told, "chirpcpuswanted", None)) is not None:
        if used_so_far is None:  # 0.3.0 did not tell the use, and took its mean over the suspensions too
            used_so_far, wanted = used, wanted * (1 + suspended / seconds) if suspended else wanted
        mean = CpuDemand(used_so_far, wanted if wanted > used_so_far else used_so_far)
        if "chirpbusycpuswanted" in told:
            busiest = CpuDemand(number(told, "chirpbusycpusused"), number(told, "chirpbusycpuswanted"))
        if "chirppeakthreads" in told:
            peak_threads = number(told, "chirppeakthreads", None)

    slot_cpus = number(ad, "cpusprovisioned") or number(ad, "machineattrcpus0") or number(ad, "requestcpus")
    asked = number(ad, "requestcpus") or slot_cpus
    per_cpu = max_request = None
    if "chirpslotcpuspercpu" in told:
        per_cpu, max_request = number(told, "chirpslotcpuspercpu") or None, number(told, "chirpmaxrequestcpus") or None
    elif "chirppinnedcpus" in told:
        per_cpu = _per_cpu_from_mask(slot_cpus, ads.text(told, "chirppinnedcpus"), ads.text(told, "chirppinstatus"))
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
    return has_own_figures(ad, job.is_first) and ads.text(ad, "chirppinstatus").startswith(("cpuset", "mask"))


def outcome_of(ad: Ad) -> str:
    status = number(ad, "jobstatus", ads.COMPLETED)
    if status != ads.COMPLETED:
        if status in ON_A_NODE:
            return RUNNING
        if status != ads.REMOVED or not _had_completed(ad):
            return INTERRUPTED
    if (ad.get("exitcode") or "jobsuccessexitcode" in ad) and ads.text(ad, "exitcode"):
        return COMPLETED if number(ad, "exitcode", None) == number(ad, "jobsuccessexitcode") else FAILED
    return FAILED if ad.get("exitbysignal") and ads.is_true(ad, "exitbysignal") else COMPLETED


def has_own_figures(ad: Ad, is_first: bool) -> bool:
    """Whether the ad's Chirp attributes are of its last run. Those of 0.3.0 do not say which run they are of."""
    if "chirprunstart" in ad and (told := date(ad, "chirprunstart")) and (start := date(ad, "jobcurrentstartdate")):
        return told == start
    return is_first


def _had_completed(ad: Ad) -> bool:
    """Whether a removed job had stayed in the queue after its end, as a spooled one does."""
    if last_status := number(ad, "lastjobstatus"):
        return last_status == ads.COMPLETED
    has_exited = number(ad, "exitcode", None) is not None or ads.is_true(ad, "exitbysignal")
    return has_exited and date(ad, "completiondate") >= max(ads.start(ad), 1)


def _span(ad: Ad, outcome: str, is_first: bool) -> tuple[float, float, bool]:
    """Returns its start, its length, and whether that length is surely of the last run alone."""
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
        is_alone = bool(last) or (is_first and between_dates <= 1.01 * seconds + 1)
        return max(end - seconds, start), seconds, is_alone
    if start < executing < end:
        start = executing
    if "jobcurrentstarttransferoutputdate" in ad and outcome != INTERRUPTED:
        sending = date(ad, "jobcurrentstarttransferoutputdate")
        end = sending if start < sending < end else end
    if "remotewallclocktime" in ad:
        return start, min(end - start, number(ad, "remotewallclocktime") or end - start), True
    return start, end - start, True


def _suspension(ad: Ad, told: Ad, is_first: bool) -> float | None:
    """HTCondor's own counter sums all runs, and may miss a suspension by the node's policy."""
    counted, measured = number(ad, "cumulativesuspensiontime"), number(told, "chirpsuspendedseconds", None)
    if is_first or not counted:
        return counted or measured or 0
    return measured


@lru_cache(maxsize=4096)
def _per_cpu_from_mask(slot_cpus: float, listed: str, pin_status: str) -> float | None:
    """0.3.0 did not tell the ratio, but the size of a mask that is the job's own shows it."""
    try:
        real_cpus = 0 if SHARES in pin_status else len(cpulist.parse(listed))
    except ValueError:  # a job can write these attributes
        return None
    return slot_cpus / real_cpus if real_cpus and slot_cpus else None
