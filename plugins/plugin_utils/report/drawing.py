"""Describes a machine as boxes within boxes, for page.js to draw."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils.topology.model import Cpus, Topology

Level = Mapping[Cpus, str]  # A level, such as the sockets, maps the CPUs of each of its groups to a label.


def boxes(topology: Topology) -> dict[str, Any]:
    """Returns the machine's sockets, NUMA nodes and L3 caches as nested boxes.

    A box has `labels`, and either `boxes` or `cores`. Groups with the same CPUs share one box.
    """
    levels = [
        {cpus: f"Socket {number}" for number, cpus in enumerate(topology.sockets)},
        {cpus: f"NUMA {node}" for node, cpus in sorted(topology.nodes.items())},
        dict.fromkeys(topology.l3s, "L3"),
    ]
    return _box(topology, topology.online, levels, [])


def _box(topology: Topology, cpus: Cpus, levels: Sequence[Level], labels: list[str]) -> dict[str, Any]:
    """Returns the box for `cpus`, with `labels` on it.

    The coarsest of the `levels` that divides these CPUs makes its inner boxes, and a level that does not divide them
    only adds its label. With no level left, the box lists its cores.
    """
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
    """Returns the parts into which a level divides `cpus`, each with its labels.

    The CPUs that are in none of the level's groups form one more part, which has no label.
    """
    parts = {cpus & group: [label] for group, label in level.items()}
    parts[cpus.difference(*level)] = []
    return {part: label for part, label in parts.items() if part}
