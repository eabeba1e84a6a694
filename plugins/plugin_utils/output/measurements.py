"""Holds what the `measure` playbook has found on each node, and formats it for printing and as JSON."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...module_utils.analysis.measurement.result import FORMAT, Result
from ...module_utils.cli import measure
from .hosts import by_message, named

FILE = "corepin-measure.json"
NONE_IDLE = "None is idle. Empty one with condor_off -peaceful -startd."


class NodeMeasurement(NamedTuple):
    """A NodeMeasurement is what the playbook has found on one node. Its fields are keys in corepin-measure.json."""

    shape: str | None = None
    passed_over: str | None = None  # This says why the node cannot be measured now.
    error: str | None = None
    measured: Result | None = None

    @property
    def is_idle(self) -> bool:
        return not (self.passed_over or self.error)

    def result(self) -> dict[str, Any]:
        """Returns this node as a task's result. It is JSON text, so that Ansible passes it on without templating it."""
        return {"node": json.dumps(self)}

    @classmethod
    def read(cls, result: Mapping[str, Any]) -> NodeMeasurement:
        """Returns the node that a registered task result holds."""
        return cls(*json.loads(result["node"]))


def lines(nodes: Mapping[str, NodeMeasurement]) -> Iterator[str]:
    """Yields the lines to print, with one section for each hardware shape."""
    shapes: dict[str | None, dict[str, NodeMeasurement]] = defaultdict(dict)
    for host, node in nodes.items():
        shapes[node.shape][host] = node
    for shape, alike in shapes.items():
        yield f"cpu_{shape}: {named(alike)}" if shape else "Not measured:"
        yield from _lines_for_shape(alike)
        yield ""


def _lines_for_shape(nodes: Mapping[str, NodeMeasurement]) -> Iterator[str]:
    """Yields the measurement for nodes of one shape, or the reasons why none of them was measured."""
    for host, node in nodes.items():
        if node.measured:
            yield f"Measured on {host}."
            yield from measure.lines(node.measured)
            return
    if all(node.shape and not node.error for node in nodes.values()):
        idle = [host for host, node in nodes.items() if node.is_idle]
        yield f"Idle, and not measured: {named(idle)}" if idle else NONE_IDLE
    causes = ((host, node.error or node.passed_over) for host, node in nodes.items())
    for message in by_message((host, cause) for host, cause in causes if cause):
        yield from message.splitlines()


def as_json(nodes: Mapping[str, NodeMeasurement], generated: str) -> bytes:
    """Returns the content of corepin-measure.json."""
    data = {"format": FORMAT, "generated": generated, "nodes": {host: node._asdict() for host, node in nodes.items()}}
    return f"{json.dumps(data)}\n".encode()
