"""Gets a node's plan. A Linux node makes its own; Windows has no Python, so the controller asks and plans."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils import files
from ...module_utils.rollout.node_plan import STOCK, NodePlan
from .. import programs
from ..progress import NodeVerdict, Progress
from ..windows import remote_plan as windows
from . import topology
from .base import Failure, Step

PREFIX = "execute_node_"


def plan(step: Step) -> Progress:
    node = _of_windows(step) if step.is_windows else _of_linux(step)
    # Since sysfs gives the same facts, hwloc alone is no reason for a change, unless the admin insists on it.
    owes_hwloc = step.variable("topology_source") == "hwloc" and wants_hwloc(step, node)
    return Progress(NodeVerdict.PENDING if node.is_pending or owes_hwloc else NodeVerdict.UNCHANGED, node)


def wants_hwloc(step: Step, node: NodePlan) -> bool:
    facts = step.facts.get("cpu_topology") or step.variables["ansible_facts"]["cpu_topology"]
    return node.mode != STOCK and topology.lacks_hwloc(step, facts)


def refusal(failure: Failure) -> Progress:
    if failure.result.get("unreachable"):
        return Progress(NodeVerdict.UNREACHABLE, message=str(failure))
    return Progress(
        NodeVerdict.REJECTED if failure.result.get("rejected") else NodeVerdict.REFUSED, message=str(failure)
    )


def _options(step: Step) -> dict[str, Any]:
    """The task's options. Variables that look like mistyped ones go along, so that the plan refuses them."""
    options = dict(step.arguments["options"])
    for name in map(str, step.variables):
        if name.startswith(PREFIX) and name.removeprefix(PREFIX) not in (*options, "result"):
            options[name.removeprefix(PREFIX)] = step.variable(name)
        elif name.startswith("corepin_") and name.removeprefix("corepin_") in options:
            options[name] = step.variable(name)
    return options


def _of_linux(step: Step) -> NodePlan:
    arguments = topology.arguments(step, before_install=True)
    node = NodePlan.loads(step.module("corepin.htcondor._node_plan", options=_options(step), **arguments)["plan"])
    wanted = programs.installed(node.service)
    return replace(node, programs={path: files.fingerprint(content) for path, content in wanted.items()})


def _of_windows(step: Step) -> NodePlan:
    facts, options = topology.read(step)["ansible_facts"]["cpu_topology"], _options(step)
    try:
        return windows.plan_remotely(
            facts, options, lambda **question: step.module("corepin.htcondor._win_condor_info", **question)
        )
    except windows.WindowsRefusal as error:
        raise Failure(error) from None
