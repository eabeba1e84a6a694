"""Says what limits a running job and what to change, for `corepin status JOB`.

It has two sources. A job's `usage` is a sample of half a second, and its `figures` are the service's averages over the
whole run. A job's share is its part of the CPUs that it has in common with other jobs.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ... import cpulist
from ...analysis.history import request, run
from ...analysis.history.request import Cause
from ...analysis.history.run import Run
from ...wording import counted
from ..support.reasons import Reason
from ..support.status import JobStatus, NodeStatus, Usage

REMOTE = 0.25  # A job with this fraction of its memory on other NUMA nodes is warned about it.
IDLE = 0.5  # A job that uses less than this fraction of its CPUs counts as mostly idle.


def what_limits(job: JobStatus, node: NodeStatus) -> str:
    """Returns the sentence that says what limits a job."""
    return f"Job {job.job or job.slot} {_main_finding(job, node)}."


def _main_finding(job: JobStatus, node: NodeStatus) -> str:
    """Returns the most important finding on a job, as the words that follow "Job 42.0"."""
    measured, cpus = job.usage, job.size
    if job.reason_code == Reason.LEFT_ITS_MASK.code or (measured and measured.strays):
        own = cpulist.render(job.cpus)
        return f"has left its CPUs, {own}: it binds threads to others, where they compete; bind within $COREPIN_CPUS"
    if not job.pinned:
        since = f", since {job.reason}" if job.reason else ""
        return f"is not pinned{since}; it competes with all other jobs for CPUs"
    if not measured:
        return "cannot be measured: it has no process just now, or this account may not see them"
    if job.is_waiting:
        return _why_it_waits(job, measured, node)
    if (measured.remote_memory or 0) >= REMOTE:
        cause = "its own NUMA nodes had no free memory, or it took that memory while it ran on other CPUs"
        cause = "it was moved, and its memory may yet follow" if job.moves else cause
        share = f"has {measured.remote_memory:.0%} of its memory on other NUMA nodes"
        return f"{share}: {cause}; use less memory for each CPU, or ask for more CPUs"
    uses = f"uses {measured.used:.1f} of its {counted(cpus, 'CPU')}"
    if measured.used < IDLE * cpus:
        return f"{uses} just now; it has few threads, waits for something else such as a disk, or is suspended"
    if job.for_memory:
        return f"{uses}, which lie on NUMA nodes {cpulist.render(job.numa_nodes)} since no single one holds its memory"
    if job.split:
        nodes = cpulist.render(job.numa_nodes)
        return f"is split over NUMA nodes {nodes}, which slows its memory; no smaller jobs were moved aside for it"
    return f"{uses} and waits for none, so this node does not hold it back"


def _why_it_waits(job: JobStatus, measured: Usage, node: NodeStatus) -> str:
    """Returns the words that say why a job waits for CPUs, and what may help.

    The advice comes from the figures of the whole run, which are steadier than the sample. If those do not show that
    the job waits, it comes from the sample.
    """
    advice = request.advise(_as_run(job, job.figures))
    if advice.cause not in (Cause.MORE, Cause.TOO_MANY, Cause.SIZES_ITSELF, Cause.STARVED, Cause.WAITED):
        just_now = {
            **{name: job.figures.get(name) for name in ("ChirpSlotCpusPerCpu", "ChirpMaxRequestCpus")},
            "ChirpCpusUsed": measured.used,
            "ChirpCpusWanted": measured.used + measured.waiting,
            "ChirpPeakThreads": measured.runnable,
        }
        advice = request.advise(_as_run(job, just_now))
    if advice.cause == Cause.MORE:
        remedy = f"request_cpus = {advice.request} may help, but not if its threads share a lock, as Python's do"
        return f"{_why_it_has_too_few(job, node)}; {remedy}"
    if advice.cause == Cause.SIZES_ITSELF:
        remedy = "it runs a thread for each slot CPU, so set OMP_NUM_THREADS in the submit file before you ask for more"
        return f"{_why_it_has_too_few(job, node)}; {remedy}"
    if advice.cause == Cause.TOO_MANY:
        return "wants more CPUs than it could be given; start fewer threads or workers"
    if job.overloaded:
        return "shares its CPUs, since the slots promise more than the node has; it moves when others are free"
    return "waits for its own CPUs: other processes run on them, or it binds several threads to one"


def _as_run(job: JobStatus, figures: Mapping[str, Any]) -> Run:
    """Returns the job as `corepin explain` would see it in the history, with these figures.

    Its length is set to the shortest for which advice is given.
    """
    ad = {name.lower(): value for name, value in figures.items()} | {"jobstatus": 2, "requestcpus": job.slot_cpus}
    return replace(run.of(ad), seconds=request.MIN_SECONDS)


def _why_it_has_too_few(job: JobStatus, node: NodeStatus) -> str:
    """Returns the words that name what caps a job that keeps its CPUs full."""
    if job.quota:
        return f"is capped at {counted(job.quota, 'CPU')} by the node's quota"
    if job.has_home:
        return "wants more than its share of the CPUs that it has in common with other jobs"
    if node.oversubscription > 1:
        return f"wants more than its share of its CPUs, which hold {node.oversubscription} slot CPUs per {node.unit}"
    return f"keeps its {counted(len(job.cpus), 'CPU')} full, and waits for more"
