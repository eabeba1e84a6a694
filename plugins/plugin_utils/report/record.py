"""All that the report says of one node. Each host makes its own, so the controller only has to collect them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ...module_utils import cpulist
from ...module_utils.node.service.measure.usage import is_waiting
from ...module_utils.node.service.publish.snapshot import FORMAT as SNAPSHOT_FORMAT
from ...module_utils.rollout.node_plan import NodePlan
from ...module_utils.topology.model import Topology
from ..output.export import COUNTS, shape
from ..progress import Progress, Verdict
from . import drawing, findings
from .findings import KINDS, finding

JOB_STATES = ("pinned", "unpinned", "exempt", "unknown")
PLACEMENT = ("well_placed", "split", "waiting", "borrowing", "lent_cpus")
_UNKNOWN: dict[str, Any] = {
    **dict.fromkeys(("hardware", "mode", "slot_cpus", "planned_slot_cpus", "version", "map")),
    "jobs": dict.fromkeys(JOB_STATES, 0),
    "placement": dict.fromkeys(PLACEMENT, 0),
    "notes": [],
}


def record(progress: Progress, status: Mapping[str, Any], topology: Mapping[str, Any] | None) -> dict[str, Any]:
    """`status` is the result of running `corepin status --json`, or its failure."""
    if progress.verdict is Verdict.UNREACHABLE or status.get("unreachable"):
        return {**_UNKNOWN, "findings": [finding("unreachable", status.get("msg", progress.message))]}
    node = progress.plan
    snapshot, complaint = _answer(status)
    topology = snapshot["topology"] if snapshot else topology
    return {
        **_UNKNOWN,
        **(_planned(node) if node else {}),
        "hardware": topology and {"shape": shape(topology), **{name: topology[name] for name in COUNTS}},
        "version": snapshot and snapshot["version"],
        "jobs": _job_counts(node, snapshot),
        **({"placement": _placement(snapshot)} if snapshot else {}),
        "map": topology and _map(topology, node, snapshot),
        "findings": [
            *(findings.of_plan(node) if node else [finding("refused", progress.message)]),
            *findings.of_service(node, complaint),
            *(findings.of_jobs(snapshot) if snapshot else []),
        ],
    }


def drift(node: Mapping[str, Any]) -> list[str]:
    return [f"{KINDS[found['kind']].title}: {found['message']}" for found in node["findings"] if found["drift"]]


def _answer(status: Mapping[str, Any]) -> tuple[dict[str, Any] | None, str]:
    """The service's snapshot, or why there is none. A node without the command has neither."""
    if status.get("rc") != 0:
        return None, status.get("stderr", "")
    try:
        snapshot = json.loads(status["stdout"])
    except ValueError:
        snapshot = None
    if not isinstance(snapshot, dict) or snapshot.get("format") != SNAPSHOT_FORMAT:
        return None, f"Its status is not of format {SNAPSHOT_FORMAT}"
    return (snapshot, "") if "version" in snapshot else (None, "It is older than 0.2.0; run corepin.htcondor.site")


def _planned(node: NodePlan) -> dict[str, Any]:
    return {
        "mode": node.mode,
        "slot_cpus": node.running and node.running.num_cpus,
        "planned_slot_cpus": node.num_cpus,
        "notes": node.notes,
    }


def _job_counts(node: NodePlan | None, snapshot: Mapping[str, Any] | None) -> dict[str, int]:
    if snapshot:
        counts = Counter(map(findings.state, snapshot["jobs"]))
    else:
        counts = Counter(unknown=node.running.jobs if node and node.running else 0)
    return {state: counts[state] for state in JOB_STATES}


def _placement(snapshot: Mapping[str, Any]) -> dict[str, int]:
    jobs, crowded = snapshot["jobs"], findings.crowded_cpus(snapshot)
    loans = [job["borrowed_cpus"] for job in jobs if job["borrowed_cpus"]]
    return {
        "well_placed": sum(job["pinned"] and not job["split"] and crowded.isdisjoint(job["cpus"]) for job in jobs),
        "split": sum(job["split"] for job in jobs),
        "waiting": sum(map(is_waiting, jobs)),
        "borrowing": len(loans),
        "lent_cpus": len(set().union(*loans)),
    }


def _map(topology: Mapping[str, Any], node: NodePlan | None, snapshot: Mapping[str, Any] | None) -> dict[str, Any]:
    """What only the page needs."""
    machine = Topology.from_facts(topology)
    job_cpus = snapshot["job_cpus"] if snapshot else node.job_cpus if node else machine.online
    return {
        "drawing": drawing.boxes(machine),
        "reserved": sorted(machine.online.difference(job_cpus)),
        "crowded": sorted(findings.crowded_cpus(snapshot)) if snapshot else [],
        "load": snapshot and [snapshot["capacity"] - snapshot["free"], snapshot["capacity"]],
        "jobs": snapshot and [_job(job) for job in snapshot["jobs"]],
    }


def _job(job: Mapping[str, Any]) -> list[Any]:
    """A row, since names would double the size of the page. `jobsOf` in page.js reads it."""
    cpus, nodes = (cpulist.render(job[name]) if job["pinned"] else "" for name in ("cpus", "numa_nodes"))
    held_by = job["method"] if job["pinned"] else findings.state(job)
    remark = "; ".join(filter(None, [job["reason"], "split" if job["split"] else ""]))
    waiting, borrowed = job["usage"]["waiting"] if is_waiting(job) else 0, cpulist.render(job["borrowed_cpus"])
    return [job["job"], job["user"], job["slot"], job["slot_cpus"], cpus, nodes, held_by, remark, waiting, borrowed]
