"""Explains in sentences how one job ran, and what its owner should change."""

from __future__ import annotations

from collections.abc import Iterator

from ...wording import counted
from . import ads, request, run
from .ads import Ad
from .request import Advice, Cause
from .run import COMPLETED, FAILED, RUNNING, Run

ATTRIBUTES = (
    *run.ATTRIBUTES,
    *("ClusterId", "ProcId", "Owner", "RemoteHost", "LastRemoteHost", "HoldReason", "ExitSignal"),
)
REMOTE_PERCENT = 25  # A smaller share of remote memory is not mentioned.
MIN_BORROWED_CPUS = 0.05  # A smaller loan is not mentioned.
_STATES = dict(
    enumerate(["is idle", "is running", "was removed", "completed", "is held", "sends its output", "is suspended"], 1)
)


def job_id(ad: Ad) -> str:
    """Returns the job's id, such as "42.0". It falls back on GlobalJobId, since a history may lack ClusterId."""
    if cluster := ads.number(ad, "clusterid"):
        return f"{cluster:.0f}.{ads.number(ad, 'procid'):.0f}"
    return ads.text(ad, "globaljobid").partition("#")[2].partition("#")[0]


def sentences(ad: Ad) -> Iterator[str]:
    """Yields the lines that `corepin explain` prints for one job."""
    job = run.of(ad)
    owner = ads.text(ad, "owner")
    of_owner = f" of {owner}" if owner else ""
    yield f"Job {job_id(ad)}{of_owner} {_state(ad, job)}."
    if reason := ads.text(ad, "holdreason"):
        yield f"The reason for the hold is: {reason}"
    if not (job.seconds and job.asked) or ads.number(ad, "jobuniverse") in ads.ON_THE_ACCESS_POINT:
        yield "Its ad shows no run on an execute node with a size and a length, so there is nothing to measure."
        return
    chirp_ad = ad if run.chirp_is_of_last_run(ad, job.is_first) else {}
    yield from _describe_times(ad, job)
    if chirp_ad or not ads.text(ad, "chirppinstatus"):
        yield from _describe_pinning(ad)
    else:
        yield "What its ad says about pinning and waiting may be of an earlier run, and is left out."
    yield from _describe_size(job)
    yield from _describe_use(job)
    yield from _describe_events(chirp_ad)
    yield from _describe_advice(job, request.advise(job))


def _state(ad: Ad, job: Run) -> str:
    """Returns the words for the job's state, such as "is running" or "exited with code 1"."""
    if job.outcome == FAILED and ads.is_true(ad, "exitbysignal"):
        return f"was killed by signal {signal}" if (signal := ads.text(ad, "exitsignal")) else "was killed by a signal"
    if job.outcome == FAILED:
        return f"exited with code {ads.text(ad, 'exitcode')}"
    if job.outcome == COMPLETED and (job.seconds or "jobstatus" in ad):
        return "completed"
    return _STATES.get(int(ads.number(ad, "jobstatus")), "has been submitted")


def _describe_times(ad: Ad, job: Run) -> Iterator[str]:
    """Yields the sentences on how long the job ran, and on which machine."""
    host = ads.host(ad)
    if not job.is_first:
        yield f"It started {ads.number(ad, 'numjobstarts'):.0f} times, and all that follows is of its last run."
    verb = "has run" if job.outcome == RUNNING else "ran"
    on_host = f" on {host}" if host else ""
    yield f"It {verb} for {_duration(job.seconds)}{on_host}."
    if job.suspended_seconds:
        yield f"Besides, it was suspended for {_duration(job.suspended_seconds)}, which its figures leave out."


def _describe_pinning(ad: Ad) -> Iterator[str]:
    """Yields the sentences on whether the job was pinned, and to which CPUs."""
    status, cpus = ads.text(ad, "chirppinstatus"), ads.text(ad, "chirppinnedcpus")
    method, *remarks = status.split("; ")
    where = f"{'CPU' if cpus.isdecimal() else 'CPUs'} {cpus}" if cpus else "its CPUs"
    sharing = next((remark for remark in remarks if remark.startswith(run.SHARES)), "")
    if status.startswith("unpinned"):
        reason = status.partition(": ")[2]
        yield f"It was not pinned, since {reason}." if reason else "It was not pinned."
    elif sharing:
        yield f"It shared its {sharing.removeprefix(run.SHARES)}, {where}, with other jobs."
    elif method:
        yield f"It was pinned to {where}."
    else:
        yield "Its ad does not say that it was pinned."
    if others := [remark for remark in remarks if remark != sharing]:
        yield f"The node remarked: {'; '.join(others)}."


def _describe_size(job: Run) -> Iterator[str]:
    """Yields the sentences on how many CPUs the job asked for, and how many it got."""
    each = f" for each of its {job.ranks} ranks, and the figures below are for one" if job.ranks > 1 else ""
    yield f"It asked for {counted(job.asked, 'CPU')}{each}."
    if job.slot_cpus > job.asked:
        yield f"Its slot had {job.slot_cpus:g}, as happens when the schedd reuses a slot for another job."
    if job.own_cpus < job.slot_cpus:
        yield f"On that oversubscribed node, its slot was worth {counted(round(job.own_cpus, 2), 'real CPU')}."


def _describe_use(job: Run) -> Iterator[str]:
    """Yields the sentences on how many CPUs the job used and waited for."""
    if job.used is None:
        return
    yield f"It used {job.used:.1f} CPUs on average."
    if job.mean is None:
        yield "Whether it waited for CPUs was not measured."
        return
    waited = job.mean.wanted - job.mean.used
    waiting = f", so it waited for {waited:.1f}" if waited > request.TOLERANCE else ""
    yield f"It wanted {job.used + waited:.1f} CPUs on average{waiting}."
    if job.busiest and job.busiest.wanted > job.mean.wanted + request.SLACK:
        yield f"In its busiest phase it used {job.busiest.used:.1f} and wanted {job.busiest.wanted:.1f}."
    if job.peak_threads:
        yield f"At most {counted(job.peak_threads, 'thread')} could run at once."


def _describe_events(ad: Ad) -> Iterator[str]:
    """Yields the sentences on borrowed CPUs, moves, splits and remote memory."""
    if (borrowed := ads.number(ad, "chirpcpusborrowed")) >= MIN_BORROWED_CPUS:
        yield f"It borrowed {borrowed:.1f} idle CPUs on average, which it cannot count on."
    if moves := ads.number(ad, "chirpmoves"):
        yield f"It was moved to other CPUs {'once' if moves == 1 else f'{moves:.0f} times'}."
    if ads.is_true(ad, "chirpsplit"):
        yield "It was split over more NUMA nodes than it needed. No smaller jobs were moved aside."
    elif ads.is_true(ad, "chirpsplitcaches"):
        yield "It was split over more L3 caches than it needed."
    if (remote := ads.number(ad, "chirpremotememorypercent")) >= REMOTE_PERCENT:
        yield f"{remote:.0f}% of its memory lay on other NUMA nodes, which is slower. Check its request_memory."


def _describe_advice(job: Run, advice: Advice) -> Iterator[str]:
    """Yields the advice on the job's request_cpus, or the reason why there is none."""
    if job.used is None and job.outcome != FAILED:
        is_running = job.outcome == RUNNING
        yield "No figures have reached the schedd yet. Ask again later." if is_running else "Its use was not measured."
        return
    yield advice.cause.value
    if advice.request:
        what_to_do = {Cause.MORE: "Start fewer threads, or try this", Cause.FEWER: "Put this", Cause.FITS: "Keep this"}
        yield f"{what_to_do[advice.cause]} in the submit file:"
        yield f"    request_cpus = {advice.request}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
