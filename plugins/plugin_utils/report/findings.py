"""Finds what needs an admin's attention on one node."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ...module_utils import cpulist, paths, switch
from ...module_utils.restart.states import RestartStage
from ...module_utils.rollout.node_plan import NodePlan
from ...module_utils.service.publish.health import STARTD_PROBLEM_CODES
from ...module_utils.service.support.status import JobStatus, NodeStatus
from ..output import summary

Finding = dict[str, Any]


class Kind(NamedTuple):
    """A kind of finding has one heading and one piece of advice in the report."""

    title: str
    advice: str
    drift: bool  # A finding of this kind means that the node is not known to match its plan.


# The most urgent kinds come first.
KINDS = {
    "unreachable": Kind("Unreachable", "Nothing is known about these nodes.", True),
    "refused": Kind("No plan", "corepin.htcondor.site would stop here too.", True),
    "restart_failed": Kind("Restart failed", "See journalctl --unit corepin-restart.", True),
    "closed": Kind("Closed by a restart", "They take no jobs. See journalctl --unit corepin-restart.", True),
    switch.CODE: Kind("Switched off", "To pin new jobs again, run corepin.htcondor.on.", False),
    "service": Kind("Pinning service", "See journalctl --unit corepin.", True),
    "overlap": Kind("Overlapping jobs", "These CPUs carry more than the oversubscription allows.", False),
    "unpinned": Kind("Unpinned jobs", "They may run on the CPUs of other jobs.", False),
    "split": Kind(
        "Split jobs", "They are on more NUMA nodes than they need, since no smaller jobs were moved aside.", False
    ),
    "drift": Kind("Drift", "Run corepin.htcondor.site.", True),
    "restart_owed": Kind(
        "Restart needed",
        "Run corepin.htcondor.site with execute_node_restart set; on Windows, use condor_restart.",
        True,
    ),
    "stopped": Kind("HTCondor stopped", "The collection leaves a stopped HTCondor stopped.", False),
}


def finding(kind: str, message: object, jobs: Iterable[str] = (), code: str = "") -> Finding:
    """Returns a finding as the report's JSON holds it. `jobs` are the ids of the jobs that it concerns."""
    text = " ".join(str(message).split())
    return {"kind": kind, "code": code or kind, "drift": KINDS[kind].drift, "message": text, "jobs": list(jobs)}


def of_plan(plan: NodePlan) -> Iterator[Finding]:
    """Yields the findings that a node's plan reveals.

    They say that its files or its running startd differ from the plan, that pinning is switched off, that a restart is
    needed, has closed the node or has failed, or that no startd runs.
    """
    running, restart = plan.running, plan.restart
    if plan.is_switched_off:
        yield finding(switch.CODE, "Pinning is switched off, so new jobs start unpinned")
    if files := sorted({*plan.outdated, *plan.surplus, *([paths.WRAPPER] if plan.service.must_retire else [])}):
        yield finding("drift", f"Files differ from the plan: {', '.join(files)}", code="files")
    if running and plan.needs_reconfig:
        modes = f": mode {running.mode} -> {plan.mode}" if running.mode != plan.mode else ""
        yield finding("drift", f"The live ad differs from the plan{modes}", code="live_ad")
    is_restarting = restart.stage is RestartStage.RESTARTING
    if restart.needed_for:
        progress = {RestartStage.IN_LINE: " (in line)", RestartStage.RESTARTING: " (under way)"}
        yield finding("restart_owed", "; ".join(restart.needed_for) + progress.get(restart.stage, ""))
    if restart.stage in (RestartStage.STRANDED, RestartStage.CALLING_OFF) or (is_restarting and not restart.needed_for):
        yield finding("closed", summary.describe_restart(restart))
    # A restart's outcome stays on the node until the next restart, but matters only until the startd follows the plan.
    if restart.failure and (not running or restart.needed_for or plan.needs_reconfig):
        yield finding("restart_failed", restart.failure)
    elif not running and not is_restarting:
        yield finding("stopped", "No startd runs")


def of_service(plan: NodePlan | None, error: str, snapshot: NodeStatus | None) -> Iterator[Finding]:
    """Yields the findings about the pinning service.

    `error` says why `corepin status` gave no answer. A service that is not installed yet gives no finding here, since
    it counts as drift.
    """
    if plan and not (plan.service.wanted and paths.COMMAND in plan.installed):
        return
    problems = [each for each in (snapshot and snapshot.problems) or () if each.code not in STARTD_PROBLEM_CODES]
    if error:
        yield finding("service", error)
    elif problems:
        yield from (finding("service", each.message) for each in problems)
    elif plan and not plan.service.ready:
        yield finding("service", "It is out of date, or does not start at boot")


def of_jobs(snapshot: NodeStatus) -> Iterator[Finding]:
    """Yields the findings about jobs that are unpinned, split over NUMA nodes, or overlapping."""
    by_reason = defaultdict(list)
    for job in snapshot.jobs:
        if job.state == "unpinned":
            by_reason[job.reason_code].append(job)
    for code, jobs in by_reason.items():
        yield finding("unpinned", jobs[0].reason or "no reason is recorded", (job.job for job in jobs), code)
    if split := [job.job for job in snapshot.jobs if is_split(job)]:
        yield finding("split", "On more NUMA nodes than they need", split)
    if cpus := crowded_cpus(snapshot):
        ids = [job.job for job in snapshot.jobs if overlaps(job, cpus)]
        yield finding("overlap", f"On {'CPUs' if len(cpus) > 1 else 'CPU'} {cpulist.render(cpus)}", ids)


def has_own_cpus(job: JobStatus) -> bool:
    """Returns whether a job has CPUs of its own. Other jobs are unpinned, or share a NUMA node or an L3 cache."""
    return job.pinned and not job.has_home


def is_split(job: JobStatus) -> bool:
    """Returns whether a job is pinned to more NUMA nodes than it needs."""
    return job.pinned and job.split


def overlaps(job: JobStatus, crowded: set[int]) -> bool:
    """Returns whether a job that should have CPUs of its own holds one of the crowded CPUs."""
    return has_own_cpus(job) and not crowded.isdisjoint(job.cpus)


def crowded_cpus(snapshot: NodeStatus) -> set[int]:
    """Returns the CPUs that more jobs hold than the oversubscription allows.

    Both a CPU's holders and its shares are counted, since a job that the service found already running may hold more
    CPUs than it has shares for.
    """
    pinned = list(filter(has_own_cpus, snapshot.jobs))
    holders = Counter(cpu for job in pinned for cpu in job.cpus)
    shares = Counter(cpu for job in pinned for cpu in job.shares)
    sizes = {unit: int(size) for size, units in snapshot.unit_sizes.items() for unit in units}
    limits = {
        cpu: max(sizes.get(each, 0) for each in (core if snapshot.unit == "core" else [cpu]))
        for core in snapshot.topology.cores
        for cpu in core
    }
    return {
        cpu
        for cpu, count in holders.items()
        if count > 1 and max(count, shares[cpu]) > (limits.get(cpu) or snapshot.oversubscription)
    }
