"""Makes the plan of a Windows node on the controller, from what the node answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...module_utils import files, paths
from ...module_utils.condor import classad
from ...module_utils.condor.processes import Process
from ...module_utils.condor.tools import CondorError
from ...module_utils.plan import changes, config_file
from ...module_utils.plan.errors import PlanError
from ...module_utils.plan.options import Options
from ...module_utils.plan.planner import Plan
from ...module_utils.rollout import holdover, live, site_config, validation
from ...module_utils.rollout.node_plan import NodePlan
from ...module_utils.rollout.planning import outline
from ...module_utils.topology.model import Topology
from . import options as windows_options
from .config import EXPRESSIONS, ReportedConfig

MAX_TRIALS = 8
# This line starts the holdover in our config file. A file that release 0.3.0 wrote has the second wording.
HOLDOVER = "\n# These lines apply only to the running startd, which needs a restart.\n"
HOLDOVER_OF_0_3 = "\n# For the startd that is owed a restart, and without effect on the next.\n"


class WindowsRefusal(Exception):
    """A Windows node cannot be planned. The message tells the admin why."""


def plan_remotely(
    facts: Mapping[str, Any], given: Mapping[str, object], ask: Callable[..., Mapping[str, Any]]
) -> NodePlan:
    """Returns the plan of a Windows node under the options `given`, or raises WindowsRefusal.

    `ask` runs `_win_condor_info` on the node. It is called until the node has tried every configuration that the
    planner needs, which usually takes two calls.
    """
    topology = Topology.from_facts(facts)
    try:
        options, notes = windows_options.read(given, topology)
        trials = [""]
        while len(trials) <= MAX_TRIALS:
            reply = ask(name=paths.CONFIG_NAME, trials=trials, expressions=EXPRESSIONS, attributes=live.ATTRIBUTES)
            site = ReportedConfig(reply)
            try:
                node = _plan_from_reply(topology, options, notes, site, reply)
            except (PlanError, CondorError):
                if not site.untried:
                    raise
            if not site.untried:
                return node
            trials = [*trials, *site.untried]
    except PlanError as error:
        raise WindowsRefusal(windows_options.advice_for_windows(f"execute_node_{error}")) from None
    except CondorError as error:
        raise WindowsRefusal(str(error)) from None
    raise WindowsRefusal("The site's configuration gives other slots each time that it is read.")


def _plan_from_reply(
    topology: Topology, options: Options, notes: list[str], site: ReportedConfig, reply: Mapping[str, Any]
) -> NodePlan:
    """Returns the plan that follows from one reply of `_win_condor_info`, or raises an error that refuses the node.

    If `site.untried` is not empty afterwards, neither the plan nor the error counts, and the caller must ask again.
    """
    validation.require_version(site)
    topology = replace(topology, memory_mb={0: site.integer("DETECTED_MEMORY")})
    plan = site_config.plan(topology, options, site, site)
    path, previous, startd = site.own_file, reply["text"], _startd(reply["startd"])
    node = replace(
        outline(topology, options, plan, site, startd, reply["jobs"]),
        config_file=path,
        notes=[*map(windows_options.advice_for_windows, plan.warnings), *notes],
        installed={} if previous is None else {path: files.fingerprint(previous.encode())},
    )
    if previous:
        node = replace(node, installed_version=changes.version_in(previous) or changes.UNRECORDED_VERSION)
    if options.state == "absent":
        return replace(node, surplus=list(node.installed))
    text = config_file.render(plan.settings, holdover.sizing_of(plan.capacity, plan.slots), after_site=plan.after_site)
    text += changes.comment(options)
    node = replace(node, changes=changes.since(previous or "", options))
    if startd and node.restart.needed_for:
        text += _holdover(topology, options, plan, startd, previous or "")
    validation.require_effect(plan, text, site)
    # If the node's file is the planned text and then a holdover that is no longer needed, the file counts as lapsed.
    has_lapsed_holdover = (previous or "").startswith((text + HOLDOVER, text + HOLDOVER_OF_0_3))
    return replace(node, texts={path: text}, lapsed=[path] if has_lapsed_holdover else [])


def _startd(found: Mapping[str, Any] | None) -> live.Startd | None:
    """Returns the running startd that `_win_condor_info` has reported, or None if no startd runs."""
    if not found:
        return None
    return live.from_ads(Process(found["pid"], 0, "condor_startd", 0, 0), list(classad.split(found["ads"])))


def _holdover(topology: Topology, options: Options, plan: Plan, startd: live.Startd, previous: str) -> str:
    """Returns the holdover: the settings that keep the running startd's old values until it restarts.

    Windows has no directory that a reboot empties, so these settings stand at the end of our one config file until the
    first run after the restart.
    """
    planned, _, held = previous.replace(HOLDOVER_OF_0_3, HOLDOVER).partition(HOLDOVER)
    in_force = holdover.in_force(topology, startd, [held, planned])
    return HOLDOVER + holdover.config(topology, options, plan, in_force, startd.process.pid)
