"""How one job ran, and what to change, in sentences."""

from __future__ import annotations

from collections.abc import Iterator

from . import ads, cpu_use
from .ads import ON_A_NODE, Ad
from .cpu_use import CpuUse

ATTRIBUTES = (
    *cpu_use.ATTRIBUTES,
    *("ClusterId", "ProcId", "Owner", "NumJobStarts", "RemoteHost", "LastRemoteHost", "HoldReason"),
    *("ChirpPeakThreads", "ChirpCpusBorrowed", "ChirpRemoteMemoryPercent", "ChirpMoves", "ChirpSplit"),
)
MIN_SECONDS = 10  # HTCondor counts whole seconds, and a shorter run is mostly start-up
REMOTE_PERCENT = 25
NOTICEABLE = 0.05  # CPUs
_STATES = dict(
    enumerate(["is idle", "is running", "was removed", "completed", "is held", "sends its output", "is suspended"], 1)
)


def job_id(ad: Ad) -> str:
    """`condor_history -attributes` may have left out all but the global id."""
    if cluster := ads.number(ad, "clusterid"):
        return f"{cluster:.0f}.{ads.number(ad, 'procid'):.0f}"
    return ads.text(ad, "globaljobid").partition("#")[2].partition("#")[0]


def sentences(ad: Ad) -> Iterator[str]:
    job = cpu_use.of(ad)
    yield from _outline(ad, job)
    if job:
        yield from _place(ad)
        yield from _use(ad, job)
        yield from _events(ad)
        yield from _advice(ad, job)


def _outline(ad: Ad, job: CpuUse | None) -> Iterator[str]:
    status, owner, host = int(ads.number(ad, "jobstatus")), ads.text(ad, "owner"), ads.host(ad)
    yield f"Job {job_id(ad)}{owner and f' of {owner}'} {_STATES.get(status, 'has been submitted')}."
    if reason := ads.text(ad, "holdreason"):
        yield f"The reason for the hold is: {reason}"
    if not job:
        yield "Its ad tells of no run on an execute node that lasted a second, so there is nothing to measure."
        return
    if (starts := ads.number(ad, "numjobstarts")) > 1:
        yield f"It started {starts:.0f} times, and all that follows is of its last run."
    yield f"It {'has run' if status in ON_A_NODE else 'ran'} for {_duration(job.seconds)}{host and f' on {host}'}."


def _place(ad: Ad) -> Iterator[str]:
    status, cpus = ads.text(ad, "chirppinstatus"), ads.text(ad, "chirppinnedcpus")
    method, *remarks = status.split("; ")
    where = f"CPU{'s' * (not cpus.isdecimal())} {cpus}" if cpus else "its CPUs"
    if status.startswith("unpinned"):
        yield f"It was not pinned, since {status.partition(': ')[2] or 'it had no claim'}."
    elif cpu_use.SHARES_ITS_NODE in remarks:
        yield f"It shared its NUMA node, {where}, with other jobs."
    elif method:
        yield f"It was pinned to {where}."
    else:
        yield "Its ad does not say that it was pinned."
    if others := [remark for remark in remarks if remark != cpu_use.SHARES_ITS_NODE]:
        yield f"The node remarked: {'; '.join(others)}."


def _use(ad: Ad, job: CpuUse) -> Iterator[str]:
    real = f", which is {job.asked / job.per_cpu:.3g} real on that oversubscribed node" if job.per_cpu > 1 else ""
    yield f"It asked for {_counted(job.asked, 'CPU')}{real}."
    if job.used is not None:
        yield f"It used {job.used:.1f} CPUs on average."
    if job.wanted is not None:
        waited = job.wanted - job.used if job.used is not None else 0
        waiting = f", so it waited for {waited:.1f}" if waited > cpu_use.SLACK else ""
        yield f"It wanted {job.wanted:.1f} CPUs on average{waiting}."
    elif job.used is not None:
        yield "Whether it waited for CPUs was not measured."
    if peak := ads.number(ad, "chirppeakthreads"):
        yield f"At most {_counted(peak, 'thread')} could run at once."


def _events(ad: Ad) -> Iterator[str]:
    if (borrowed := ads.number(ad, "chirpcpusborrowed")) >= NOTICEABLE:
        yield f"It borrowed {borrowed:.1f} idle CPUs on average, which it cannot count on."
    if moves := ads.number(ad, "chirpmoves"):
        yield f"It was moved to other CPUs {'once' if moves == 1 else f'{moves:.0f} times'}."
    if ads.is_true(ad, "chirpsplit"):
        yield "It was split over more NUMA nodes than it needed. An admin can prevent that with execute_node_make_room."
    if (remote := ads.number(ad, "chirpremotememorypercent")) >= REMOTE_PERCENT:
        yield f"{remote:.0f}% of its memory lay on other NUMA nodes, which is slower. Check its request_memory."


def _advice(ad: Ad, job: CpuUse) -> Iterator[str]:
    if (needed := cpu_use.needed(job)) is None:
        is_running = ads.number(ad, "jobstatus") in ON_A_NODE
        yield "No figures have reached the schedd yet. Ask again later." if is_running else "Its use was not measured."
        return
    if job.seconds < MIN_SECONDS:
        yield "That is too short a run to judge its request by."
        return
    request = cpu_use.suggested(job.asked, needed, job.per_cpu)
    if request > job.asked:
        yield "It needs more CPUs than it asked for. Start fewer threads, or put this in the submit file:"
    elif request < job.asked:
        if ads.number(ad, "chirppeakthreads") * job.per_cpu > request + 1:
            yield "It is busy in bursts, which will take longer on fewer CPUs."
        yield "It left CPUs idle, and a smaller job starts sooner. Put this in the submit file:"
    else:
        yield "Its request fits what was measured. Keep this in the submit file:"
    yield f"    request_cpus = {request}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


def _counted(count: float, noun: str) -> str:
    return f"{count:g} {noun}{'s' * (count != 1)}"
