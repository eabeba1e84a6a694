"""Builds a node's record, which is all that the report says of that node.

Each host's task builds its own record, so the last task only has to collect them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from ...module_utils import cpulist, paths
from ...module_utils.policy import Policy
from ...module_utils.rollout.node_plan import NodePlan
from ...module_utils.service.support.status import JobStatus, NodeStatus
from ...module_utils.topology.model import Topology
from ..output.export import COUNTS, shape
from ..progress import NodeVerdict, Progress
from . import drawing, findings
from .findings import KINDS, finding

JOB_STATES = ("pinned", "unpinned", "exempt", "unknown")
PLACEMENT = ("well_placed", "split", "overlap", "measured", "waiting", "borrowing", "lent_cpus")
PAGE_ONLY = ("live_mode", "planned_pinning", "map")
_UNKNOWN: dict[str, Any] = {
    **dict.fromkeys(
        ("hardware", "mode", "slot_cpus", "planned_slot_cpus", "version", "confine", "fill", "promised_mb", *PAGE_ONLY)
    ),
    "jobs": dict.fromkeys(JOB_STATES, 0),
    "placement": dict.fromkeys(PLACEMENT, 0),
    "notes": [],
}


def record(progress: Progress, status: Mapping[str, Any], topology: Mapping[str, Any] | None) -> dict[str, Any]:
    """Returns a node's record.

    `status` is the result of running `corepin status --json`, which may have failed. The snapshot is its parsed output.
    `topology` is the fact cpu_topology, and is used only if there is no snapshot.
    """
    if progress.verdict is NodeVerdict.UNREACHABLE or status.get("unreachable"):
        return {**_UNKNOWN, "findings": [finding("unreachable", status.get("msg", progress.message))]}
    node = progress.plan
    snapshot, error = _parse_status(status)
    topology = snapshot.topology.to_facts() if snapshot else topology
    return {
        **_UNKNOWN,
        **(_plan_fields(node) if node else {}),
        "hardware": topology and {"shape": shape(topology), **{name: topology[name] for name in COUNTS}},
        "version": snapshot and snapshot.version,
        "jobs": _job_counts(node, snapshot),
        **(_service_fields(snapshot) if snapshot else {}),
        "map": topology and _page_map(topology, node, snapshot),
        "findings": [
            *(findings.of_plan(node) if node else [finding("refused", progress.message)]),
            *findings.of_service(node, error, snapshot),
            *(findings.of_jobs(snapshot) if snapshot else []),
        ],
    }


def drift(node: Mapping[str, Any]) -> list[str]:
    """Returns a line for each finding in a node's record that means that the node may not match its plan."""
    return [f"{KINDS[found['kind']].title}: {found['message']}" for found in node["findings"] if found["drift"]]


def _parse_status(status: Mapping[str, Any]) -> tuple[NodeStatus | None, str]:
    """Returns the service's snapshot and "", or None and the error that `corepin status` gave.

    For a node that lacks the command, it returns None and "".
    """
    if status.get("rc") != 0:
        return None, status.get("stderr", "")
    try:
        return NodeStatus.loads(status["stdout"]), ""
    except ValueError as error:
        return None, str(error)


def _plan_fields(node: NodePlan) -> dict[str, Any]:
    """Returns the fields of the record that come from the node's plan."""
    policy = Policy.loads(node.texts[paths.POLICY]) if paths.POLICY in node.texts else None
    return {
        "mode": node.mode,
        "planned_pinning": policy and {"confine": policy.confine, "fill": policy.fill},
        "live_mode": node.running and node.running.mode,
        "slot_cpus": node.running and node.running.num_cpus,
        "planned_slot_cpus": node.num_cpus,
        "notes": node.notes,
    }


def _job_counts(node: NodePlan | None, snapshot: NodeStatus | None) -> dict[str, int]:
    """Returns the number of jobs in each state. Without a snapshot, all the startd's jobs count as unknown."""
    if snapshot:
        counts = Counter(job.state for job in snapshot.jobs)
    else:
        counts = Counter(unknown=node.running.jobs if node and node.running else 0)
    return {state: counts[state] for state in JOB_STATES}


def _service_fields(snapshot: NodeStatus) -> dict[str, Any]:
    """Returns the fields of the record that come from the service's snapshot."""
    jobs, crowded = snapshot.jobs, findings.crowded_cpus(snapshot)
    counts = Counter(mark for job in jobs for mark in _marks(job, crowded))
    counts["lent_cpus"] = len(snapshot.lent_cpus)
    return {
        "confine": snapshot.confine,
        "fill": snapshot.fill,
        "promised_mb": snapshot.promised_mb,
        "placement": {name: counts[name] for name in PLACEMENT},
    }


def _marks(job: JobStatus, crowded: set[int]) -> list[str]:
    """Returns the names of the report's figures in which this job is counted, such as "split" or "waiting"."""
    is_split, overlaps = findings.is_split(job), findings.overlaps(job, crowded)
    marks = {
        job.state: not job.pinned,
        "well_placed": job.pinned and not is_split and not overlaps,
        "split": is_split,
        "overlap": overlaps,
        "measured": job.usage,
        "waiting": job.is_waiting,
        "borrowing": job.borrowed_cpus,
    }
    return [mark for mark, applies in marks.items() if applies]


def _page_map(topology: Mapping[str, Any], node: NodePlan | None, snapshot: NodeStatus | None) -> dict[str, Any]:
    """Returns the data from which the page draws the node's CPUs and jobs. The JSON file leaves it out."""
    machine = Topology.from_facts(topology)
    job_cpus = snapshot.job_cpus if snapshot else node.job_cpus if node else machine.online
    crowded = findings.crowded_cpus(snapshot) if snapshot else set()
    return {
        "drawing": drawing.boxes(machine),
        "reserved": sorted(machine.online.difference(job_cpus)),
        "crowded": sorted(crowded),
        "memory_mb": {number: machine.ordinary_memory_mb(int(number)) for number in topology["numa_memory_mb"]},
        "load": snapshot and [snapshot.capacity - snapshot.free, snapshot.capacity],
        "jobs": snapshot
        and [_job_fields(job, crowded, machine) | _loan_fields(job, snapshot) for job in snapshot.jobs],
    }


def _job_fields(job: JobStatus, crowded: set[int], machine: Topology) -> dict[str, Any]:
    """Returns what the page shows of a job. Empty fields are left out, to keep the page small."""
    remarks = {
        job.reason: True,
        **dict.fromkeys(job.place_remarks, True),
        "its memory needs several NUMA nodes": job.for_memory,
    }
    named = {
        "id": job.job,
        "user": job.user,
        "slot": job.slot,
        "asked": job.slot_cpus,
        "cpus": job.pinned and cpulist.render(job.cpus),
        "numa": job.pinned and cpulist.render(job.numa_nodes),
        "caches": job.pinned and machine.has_chiplets and cpulist.render(job.l3_caches),
        "memory": job.memory_mb,
        "pinning": job.method if job.pinned else job.state,
        "remark": "; ".join(remark for remark, applies in remarks.items() if remark and applies),
        "waiting": job.is_waiting and job.usage and job.usage.waiting,
        "marks": _marks(job, crowded),
    }
    return {name: value for name, value in named.items() if value}


def _loan_fields(job: JobStatus, snapshot: NodeStatus) -> dict[str, Any]:
    """Returns the page's fields for the CPUs that a job borrows, or {} if it borrows none.

    The snapshot names no lenders, so `lenders` has the index of each job that owns one of those CPUs.
    """
    borrowed = set(job.borrowed_cpus)
    if not borrowed:
        return {}
    lenders = [index for index, other in enumerate(snapshot.jobs) if not borrowed.isdisjoint(other.cpus)]
    free = borrowed.difference(*(snapshot.jobs[index].cpus for index in lenders))
    return {
        "borrowed": cpulist.render(borrowed),
        "borrowedFromJobs": cpulist.render(borrowed - free),
        "borrowedFree": cpulist.render(free),
        "lenders": lenders,
    }
