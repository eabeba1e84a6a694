"""The fleet's hardware as JSON and CSV: what the `facts` playbook writes."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils import spreadsheet

FORMAT = 1
COUNTS = ("sockets", "numa_nodes", "physical_cores", "logical_cpus", "threads_per_core")
COLUMNS = (
    *("format", "node", "status", "shape", *COUNTS),
    *("l3_caches", "allowed_cpus", "isolated_cpus", "memory_mb", "gpus", "source", "error"),
)


def shape(topology: Mapping[str, Any]) -> str:
    """Fit for the name of a group."""
    return "{sockets}s_{numa_nodes}n_{physical_cores}c_{logical_cpus}t".format_map(topology)


def export(results: Mapping[str, Mapping[str, Any]], generated: str) -> dict[str, Any]:
    """`results` holds each host's result of `_node_topology`, failures included."""
    nodes = {host: _node(results[host]) for host in sorted(results)}
    groups = Counter(f"cpu_{node['shape']}" for node in nodes.values() if node["shape"])
    return {
        "files": {
            "corepin-facts.json": json.dumps({"format": FORMAT, "generated": generated, "nodes": nodes}) + "\n",
            "corepin-facts.csv": _csv(_row(host, node) for host, node in nodes.items()),
        },
        "lines": [
            *(f"{group}: {count}" for group, count in groups.most_common()),
            *(f"{host} ({node['status']}): {node['error']}" for host, node in nodes.items() if not node["shape"]),
        ],
    }


def _node(result: Mapping[str, Any]) -> dict[str, Any]:
    if topology := json.loads(result.get("topology", "null")):
        return {"status": "ok", "error": None, "shape": shape(topology), "cpu_topology": topology}
    status = "unreachable" if result.get("unreachable") else "failed"
    return {"status": status, "error": " ".join(str(result.get("msg")).split()), "shape": None, "cpu_topology": None}


def _row(host: str, node: Mapping[str, Any]) -> dict[str, Any]:
    """Counts and no CPU lists, since a spreadsheet takes 1-3 for a date."""
    row = {"format": FORMAT, "node": host, **{name: node[name] for name in ("status", "shape", "error")}}
    if topology := node["cpu_topology"]:
        row |= {name: topology[name] for name in (*COUNTS, "source")}
        row |= {name: len(topology[name]) for name in ("allowed_cpus", "isolated_cpus", "gpus")}
        row |= {"l3_caches": len(topology["l3_cpus"]), "memory_mb": sum(topology["numa_memory_mb"].values()) or None}
    return row


def _csv(rows: Iterable[Mapping[str, Any]]) -> str:
    return spreadsheet.as_csv([COLUMNS, *([row.get(name) for name in COLUMNS] for row in rows)])
