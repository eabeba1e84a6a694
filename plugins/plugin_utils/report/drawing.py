"""A machine as boxes within boxes, for the page to draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils.topology.model import Cpus, Topology

Level = Mapping[Cpus, str]  # each group's label


def boxes(topology: Topology) -> dict[str, Any]:
    """A box has `labels`, and either `boxes` or `cores`. Groups with the same CPUs share one box."""
    levels = [
        {cpus: f"Socket {number}" for number, cpus in enumerate(topology.sockets)},
        {cpus: f"NUMA {node}" for node, cpus in sorted(topology.nodes.items())},
        dict.fromkeys(topology.l3s, "L3"),
    ]
    return _box(topology, topology.online, levels, [])


def _box(topology: Topology, cpus: Cpus, levels: Sequence[Level], labels: list[str]) -> dict[str, Any]:
    if not levels:
        return {"labels": labels, "cores": [sorted(core & cpus) for core in topology.cores if core & cpus]}
    # The coarsest level goes outside: an L3 can be wider than a NUMA node, and a NUMA node than a socket.
    outer = min(levels, key=lambda level: len(_split(cpus, level)))
    inner = [level for level in levels if level is not outer]
    parts = _split(cpus, outer)
    if len(parts) == 1:
        return _box(topology, cpus, inner, labels + parts[cpus])
    return {"labels": labels, "boxes": [_box(topology, part, inner, label) for part, label in parts.items()]}


def _split(cpus: Cpus, level: Level) -> dict[Cpus, list[str]]:
    """CPUs in none of the level's groups are one more part, without a label."""
    parts = {cpus & group: [label] for group, label in level.items()}
    parts[cpus.difference(*level)] = []
    return {part: label for part, label in parts.items() if part}
