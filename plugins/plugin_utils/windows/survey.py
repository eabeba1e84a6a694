"""Works out all that a run would do to a Windows node, in the shape that rollout/survey.py gives for Linux."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...module_utils import paths
from ...module_utils.condor import classad
from ...module_utils.condor.processes import Process
from ...module_utils.condor.tools import CondorError
from ...module_utils.plan import config_file
from ...module_utils.plan.errors import PlanError
from ...module_utils.plan.options import Options
from ...module_utils.plan.planner import Plan
from ...module_utils.rollout import holdover, installation, live, machine, site, validation
from ...module_utils.topology.model import Topology
from . import options as windows_options
from .config import EXPRESSIONS, Reported

MAX_TRIALS = 8
HOLDOVER = "\n# For the startd that is owed a restart, and without effect on the next.\n"
_NO_SERVICE = {
    **dict.fromkeys(("wanted", "ready", "retiring", "refuse"), False),
    **dict.fromkeys(("python", "site_wrapper"), ""),
    "leftovers": [],
}


def survey(facts: Mapping[str, Any], given: Mapping[str, object], reply: Mapping[str, Any] | None) -> dict[str, Any]:
    """The `node`, a refusal in `msg`, or a `question` for `win_condor_info`, whose `reply` the next call takes."""
    theirs = Reported(reply) if reply else None
    try:
        topology = Topology.from_facts(facts)
        options, notes = windows_options.read(given, topology)
        if not reply or not theirs:
            return _question([""])
        outcome: dict[str, Any] = {"node": _node(topology, options, notes, theirs, reply)}
    except PlanError as error:
        outcome = {"msg": windows_options.reworded(f"execute_node_{error}")}
    except CondorError as error:
        outcome = {"msg": str(error)}
    if reply and theirs and theirs.untried:
        return _question([*(trial["text"] for trial in reply["trials"]), *theirs.untried])
    return outcome


def _question(trials: Sequence[str]) -> dict[str, Any]:
    if len(trials) > MAX_TRIALS:
        return {"msg": "The site's configuration gives other slots each time that it is read."}
    question = {"name": paths.CONFIG_NAME, "trials": trials, "expressions": EXPRESSIONS, "attributes": live.ATTRIBUTES}
    return {"question": question, "msg": "The node stopped answering."}


def _node(
    topology: Topology, options: Options, notes: list[str], theirs: Reported, reply: Mapping[str, Any]
) -> dict[str, Any]:
    validation.require_version(theirs)
    topology = replace(topology, memory_mb={0: theirs.integer("DETECTED_MEMORY")})
    plan = site.plan(topology, options, theirs, theirs)
    path, previous, present = theirs.own_file, reply["text"], options.state == "present"
    startd = _startd(reply["startd"])
    owed = startd.differences(plan.capacity.num_cpus, plan.slots, options.slots != "keep") if startd else []
    text = digest = ""
    if present:
        text = config_file.render(plan.settings, holdover.record(plan.capacity, plan.slots))
        text += _holdover(topology, options, plan, startd, previous or "") if startd and owed else ""
        digest = plan.digest
        validation.require_effect(plan, text, theirs)
    if owed:
        notes = [
            *notes,
            f"the startd needs a restart to change: {'; '.join(owed)}. Run condor_restart -peaceful -startd",
        ]
    return {
        "name": theirs.get("FULL_HOSTNAME"),
        "hardware": machine.in_words(topology),
        "state": options.state,
        "affinity": options.affinity,
        "job_cpus": sorted(plan.capacity.cpus),
        "num_cpus": plan.capacity.num_cpus,
        "notes": [*map(windows_options.reworded, plan.warnings), *notes],
        "paths": {"config": path},
        "files": {"config": [[path, text]] if present else [], "policy": []},
        "installed": {} if previous is None else {path: installation.fingerprint("0644", previous.encode())},
        "previous": {path: previous},
        "missing_directories": [],
        "obsolete": [] if present or previous is None else [path],
        "service": _NO_SERVICE,
        "startd": {
            "running": bool(startd),
            "num_cpus": startd.num_cpus if startd else None,
            "affinity": startd.affinity if startd else None,
            "address_file": theirs.get("STARTD_ADDRESS_FILE"),
            "config_digest": digest,
            "reconfig_owed": bool(startd and startd.config_digest != digest),
            "restart_owed": owed,
        },
        "restart": {
            "turn": "draining" if startd and startd.draining else "manual",
            "jobs": reply["jobs"],
            "limit": options.max_unavailable,
            "wait": options.restart_wait,
            "arguments": [],
            "last": {},
        },
    }


def _startd(found: Mapping[str, Any] | None) -> live.Startd | None:
    if not found:
        return None
    return live.from_ads(Process(found["pid"], 0, "condor_startd", 0, 0), list(classad.split(found["ads"])))


def _holdover(topology: Topology, options: Options, plan: Plan, startd: live.Startd, previous: str) -> str:
    """Windows has no directory that a reboot empties, so this ends our one file, until the run after the restart."""
    planned, _, held = previous.partition(HOLDOVER)
    in_force = holdover.in_force(topology, startd, [held, planned])
    return HOLDOVER + holdover.config(topology, options, plan, in_force, startd.process.pid)
