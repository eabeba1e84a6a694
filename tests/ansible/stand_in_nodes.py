"""Stands in for the modules that run on a node. The flow tests add this to a copy of the actions' base class.

Each node is a JSON file beside the inventory, with what is installed on it and what is wrong with it.
"""

import json
from pathlib import Path
from types import SimpleNamespace

from ansible.errors import AnsibleConnectionFailure

from ...module_utils.analysis.measurement import ways
from ...module_utils.analysis.measurement.result import result_of
from ...module_utils.plan.errors import PlanError
from ...module_utils.plan.options import Options
from ...module_utils.restart.record import Order
from ...module_utils.restart.states import RestartStage
from ...module_utils.rollout.node_plan import STOCK, NodePlan, RestartPlan, RunningStartd


def run_module(step, name, arguments):
    directory, name = Path(step.variables["inventory_dir"]), name.removeprefix("corepin.htcondor._")
    file = directory / f"{step.host}.json"
    node = {"mode": STOCK, "cpus": 4, "answers": 99, **json.loads(file.read_text())}
    with (directory / "calls").open("a") as calls:
        print(name, step.host, file=calls)
    node["answers"] -= 1
    if node["answers"] < 0:
        raise AnsibleConnectionFailure("no route to host")
    arguments = {**arguments, "check_mode": step._task.check_mode}
    failure = {"failed": True, "msg": "it broke", "rejected": node.get("startd_dies", False)}
    result = failure if node.get("fails") == name else MODULES[name](node, arguments)
    if not step._task.check_mode:
        file.write_text(json.dumps(node))
    step.facts.update(result.get("ansible_facts", {}))
    return result


def node_plan(node, arguments):
    try:
        options = Options.read(arguments["options"])
    except PlanError as error:
        return {"failed": True, "msg": f"execute_node_{error}"}
    mode, cpus = STOCK if options.state == "absent" else options.affinity, int(4 * (options.oversubscription or 1))
    owed = ["slot CPUs"] * (cpus != node["cpus"])
    stage = RestartStage.DUE if owed and options.restart != "never" else RestartStage.NONE
    restart = RestartPlan(owed, stage, order=Order(limit=options.max_unavailable))
    running = RunningStartd(node["cpus"], node["mode"], node["mode"], 0)
    plan = NodePlan("a machine", mode, [0, 1, 2, 3], cpus, "", mode, running, restart=restart)
    return {"plan": plan.dumps(), "ansible_facts": {"cpu_topology": {"source": "hwloc"}}}


def node_apply(node, arguments):
    node["mode"] = NodePlan.loads(arguments["plan"]).mode
    return {"changed": True}


def node_restart(node, arguments):
    if "plan" in arguments:
        node["cpus"] = NodePlan.loads(arguments["plan"]).num_cpus
        return {"changed": True}
    stage = RestartStage(node.get("stage", "none"))
    return {"stage": stage.value, "is_still_needed": stage is not RestartStage.NONE, "why_delayed": ""}


def node_measure(node, arguments):
    if arguments["check_mode"]:
        topology = {"sockets": 1, "numa_nodes": 1, "physical_cores": node["cpus"], "logical_cpus": node["cpus"]}
        return {"topology": json.dumps(topology), "busy": node.get("busy")}
    if node.get("command_fails"):
        return {"failed": True, "msg": "line 1\nline 2"}
    masks = {way: [{cpu}] for cpu, way in enumerate([*ways.STOCK, *ways.OURS])}
    rounds = [{"command": {**dict.fromkeys(masks, 1), "numa_node": 1.2}}] * 3
    done = SimpleNamespace(masks=masks, rounds=rounds, discarded=[], slot_cpus=5, size=1, copies=1, failed_runs=0)
    return {"measured": json.dumps(result_of(done))}


MODULES = {module.__name__: module for module in (node_plan, node_apply, node_restart, node_measure)}
