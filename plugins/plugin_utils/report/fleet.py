"""Builds the report on all nodes: the files that the `report` playbook writes, and the lines that it prints."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..output.hosts import named, natural_sort_key
from . import page
from .findings import KINDS
from .record import JOB_STATES, PAGE_ONLY, PLACEMENT, drift

FORMAT = 1


def report(records: Mapping[str, str], generated: str) -> dict[str, Any]:
    """Returns the `files` to write and the `lines` to print.

    `records` holds each host's record from record.py as JSON text, which Ansible passes on without templating it.
    """
    nodes = [{"name": host, **json.loads(records[host])} for host in sorted(records, key=natural_sort_key)]
    head = {"format": FORMAT, "generated": generated, "summary": _summary(nodes)}
    data = {
        **head,
        "findings": [{"node": node["name"], **finding} for node in nodes for finding in node["findings"]],
        "nodes": [{key: value for key, value in node.items() if key not in ("findings", *PAGE_ONLY)} for node in nodes],
    }
    return {
        "files": {
            "corepin-report.html": page.render(head, nodes),
            "corepin-report.json": json.dumps(data, indent=2) + "\n",
        },
        "lines": list(_lines(data)),
    }


def _summary(nodes: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the totals over all nodes."""
    hardware = [node["hardware"] for node in nodes if node["hardware"]]
    return {
        "nodes": len(nodes),
        "nodes_with_findings": sum(bool(node["findings"]) for node in nodes),
        "nodes_with_drift": sum(bool(drift(node)) for node in nodes),
        **{name: sum(counts[name] for counts in hardware) for name in ("sockets", "physical_cores", "logical_cpus")},
        "slot_cpus": sum(node["slot_cpus"] or 0 for node in nodes),
        "jobs": {state: sum(node["jobs"][state] for node in nodes) for state in JOB_STATES},
        "placement": {name: sum(node["placement"][name] for node in nodes) for name in PLACEMENT},
    }


def _lines(data: Mapping[str, Any]) -> Iterator[str]:
    """Yields the lines that the playbook prints: the totals, and the nodes under each kind of finding."""
    jobs, placement = data["summary"]["jobs"], data["summary"]["placement"]
    if counted := jobs["pinned"] + jobs["unpinned"]:
        yield f"Jobs that are well placed: {placement['well_placed']} of {counted}"
    if jobs["unknown"]:
        yield f"Jobs that were not measured: {jobs['unknown']}"
    yield "Nodes that need attention: {nodes_with_findings} of {nodes}".format_map(data["summary"])
    for name, kind in KINDS.items():
        if hosts := list(dict.fromkeys(finding["node"] for finding in data["findings"] if finding["kind"] == name)):
            yield f"{kind.title}: {named(hosts)}"
