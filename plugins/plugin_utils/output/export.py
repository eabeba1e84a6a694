"""Exports the fleet's hardware as JSON and CSV, for the `facts` playbook."""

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
    """Returns a name for a machine's hardware, such as 2s_4n_64c_128t, that is valid in an inventory group's name."""
    return "{sockets}s_{numa_nodes}n_{physical_cores}c_{logical_cpus}t".format_map(topology)


def export(results: Mapping[str, Mapping[str, Any]], generated: str) -> dict[str, Any]:
    """Returns the `files` to write and the `lines` to print.

    `results` holds each host's result of `_node_topology`, failures included.
    """
    nodes = {host: _node_entry(results[host]) for host in sorted(results)}
    groups = Counter(f"cpu_{node['shape']}" for node in nodes.values() if node["shape"])
    return {
        "files": {
            "corepin-facts.json": json.dumps({"format": FORMAT, "generated": generated, "nodes": nodes}) + "\n",
            "corepin-facts.csv": _csv(_csv_row(host, node) for host, node in nodes.items()),
        },
        "lines": [
            *(f"{group}: {count}" for group, count in groups.most_common()),
            *(f"{host} ({node['status']}): {node['error']}" for host, node in nodes.items() if not node["shape"]),
        ],
    }


def _node_entry(result: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a node's entry in the JSON file, from its result of `_node_topology`."""
    if topology := json.loads(result.get("topology", "null")):
        return {"status": "ok", "error": None, "shape": shape(topology), "cpu_topology": topology}
    status = "unreachable" if result.get("unreachable") else "failed"
    return {"status": status, "error": " ".join(str(result.get("msg")).split()), "shape": None, "cpu_topology": None}


def _csv_row(host: str, node: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a node's row of the CSV file. It has counts and no CPU lists, as a spreadsheet takes 1-3 for a date."""
    row = {"format": FORMAT, "node": host, **{name: node[name] for name in ("status", "shape", "error")}}
    if topology := node["cpu_topology"]:
        row |= {name: topology[name] for name in (*COUNTS, "source")}
        row |= {name: len(topology[name]) for name in ("allowed_cpus", "isolated_cpus", "gpus")}
        row |= {"l3_caches": len(topology["l3_cpus"]), "memory_mb": sum(topology["numa_memory_mb"].values()) or None}
    return row


def _csv(rows: Iterable[Mapping[str, Any]]) -> str:
    """Returns the rows as CSV, under a header."""
    return spreadsheet.as_csv([COLUMNS, *([row.get(name) for name in COLUMNS] for row in rows)])
