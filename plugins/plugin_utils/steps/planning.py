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
    """Plans the step's host, and returns a progress that holds the plan and says whether a change is pending."""
    node = _plan_windows(step) if step.is_windows else _plan_linux(step)
    # Since sysfs gives the same facts, hwloc alone is no reason for a change, unless the admin insists on it.
    needs_hwloc = step.variable("topology_source") == "hwloc" and wants_hwloc(step, node)
    return Progress(NodeVerdict.PENDING if node.is_pending or needs_hwloc else NodeVerdict.UNCHANGED, node)


def wants_hwloc(step: Step, node: NodePlan) -> bool:
    """Returns whether applying the plan should install hwloc on the node."""
    facts = step.facts.get("cpu_topology") or step.variables["ansible_facts"]["cpu_topology"]
    return node.mode != STOCK and topology.should_install_hwloc(step, facts)


def failed_progress(failure: Failure) -> Progress:
    """Returns the progress of a node that could not be planned."""
    if failure.result.get("unreachable"):
        return Progress(NodeVerdict.UNREACHABLE, message=str(failure))
    return Progress(
        NodeVerdict.REJECTED if failure.result.get("rejected") else NodeVerdict.REFUSED, message=str(failure)
    )


def _options(step: Step) -> dict[str, Any]:
    """Returns the options for the planner.

    These are the task's options, and any of the host's variables that look like mistyped options, so that the planner
    can refuse them. Examples are execute_node_afinity, and corepin_affinity, which has the wrong prefix.
    """
    options = dict(step.arguments["options"])
    for name in map(str, step.variables):
        if name.startswith(PREFIX) and name.removeprefix(PREFIX) not in (*options, "result"):
            options[name.removeprefix(PREFIX)] = step.variable(name)
        elif name.startswith("corepin_") and name.removeprefix("corepin_") in options:
            options[name] = step.variable(name)
    return options


def _plan_linux(step: Step) -> NodePlan:
    """Has a Linux node make its plan, and adds the fingerprints of the programs that it should have."""
    arguments = topology.arguments(step, before_install=True)
    node = NodePlan.loads(step.run_module("corepin.htcondor._node_plan", options=_options(step), **arguments)["plan"])
    wanted = programs.installed(node.service)
    return replace(node, programs={path: files.fingerprint(content) for path, content in wanted.items()})


def _plan_windows(step: Step) -> NodePlan:
    """Makes the plan of a Windows node on the controller."""
    facts, options = topology.read(step)["ansible_facts"]["cpu_topology"], _options(step)
    try:
        return windows.plan_remotely(
            facts, options, lambda **question: step.run_module("corepin.htcondor._win_condor_info", **question)
        )
    except windows.WindowsRefusal as error:
        raise Failure(error) from None
