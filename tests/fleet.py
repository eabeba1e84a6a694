"""Made-up nodes for the report. `python -m tests.fleet [COUNT] > page.html` writes the page of a sample fleet."""

import json
import random
import sys
from dataclasses import replace
from types import SimpleNamespace

from plugins.module_utils import files, paths
from plugins.module_utils.placement.request import Request
from plugins.module_utils.policy import Policy
from plugins.module_utils.restart.record import Order
from plugins.module_utils.rollout.node_plan import NodePlan, RestartPlan, RunningStartd, ServicePlan
from plugins.module_utils.service.claims import store
from plugins.module_utils.service.claims.registry import ClaimRegistry
from plugins.module_utils.service.publish import snapshot
from plugins.plugin_utils.progress import NodeVerdict, Progress
from plugins.plugin_utils.report import fleet, record
from tests.machines import Machine

SMALL = Machine(sockets=2)
HUGE = Machine(sockets=2, nodes=4, l3s=16, cores=128)
CONFIG = "/etc/condor/config.d/zz-corepin.conf"
NO_COMMAND = {"rc": 2, "msg": "No such file or directory", "stdout": "", "stderr": ""}
SILENT = {"rc": 1, "stdout": "", "stderr": "corepin: the service does not answer on /run/corepin/socket: timed out"}
UNREACHABLE = {"unreachable": True, "msg": "Failed to connect to the host via ssh: No route to host"}
CALM = {"usage": {"waiting": 0}}


def survey(machine=SMALL, affinity="wrapper", verdict=NodeVerdict.UNCHANGED, **differences):
    """The progress of a node that matches its plan. A dict among `differences` is merged into that part."""
    cpus, pins = sorted(machine.topology.online), affinity == "wrapper"
    texts = {CONFIG: "config", **({paths.POLICY: Policy().dumps()} if pins else {})}
    programs = dict.fromkeys([paths.COMMAND, paths.SOCKET_UNIT, paths.WRAPPER] * pins, "current")
    plan = NodePlan(
        *(
            "some hardware",
            affinity,
            cpus,
            len(cpus),
            CONFIG,
            "digest",
            RunningStartd(len(cpus), affinity, "digest", 0),
        ),
        texts=texts,
        programs=programs,
        installed={**programs, **{path: files.fingerprint(text.encode()) for path, text in texts.items()}},
        service=ServicePlan(wanted=pins, ready=pins),
        restart=RestartPlan(order=Order()),
    )
    for name, value in differences.items():
        if isinstance(value, dict):
            part = getattr(plan, name)
            value = part | value if isinstance(part, dict) else replace(part, **value)
        plan = replace(plan, **{name: value})
    return Progress(verdict, plan)


def refused(message, verdict=NodeVerdict.REFUSED):
    return Progress(verdict, message=message)


def job(id, cpus=(), shares=None, **fields):
    """A claim, which is unpinned without `cpus`."""
    shares = list(cpus if shares is None else shares)
    holding = {"cpus": list(cpus), "shares": shares, "count": len(shares) or 1, "method": "cpuset" if cpus else "none"}
    return {"job": id, "user": "alice", "slot": "slot1_1", **holding, **fields}


def status(*jobs, machine=SMALL, **policy):
    """The result of `corepin status --json` on a node with these jobs."""
    claims = [store.from_fields({"starter": starter, **fields}) for starter, fields in enumerate(jobs)]
    book = ClaimRegistry(SimpleNamespace(load=lambda: claims), machine.topology, Policy(**policy), "/")
    return {"rc": 0, "stdout": snapshot.of(book).dumps(), "stderr": ""}


def edited(answer, *jobs, **keys):
    """A status with further keys, in its first jobs and at its top."""
    data = json.loads(answer["stdout"]) | keys
    for listed, more in zip(data["jobs"], jobs):
        listed |= more
    return {**answer, "stdout": json.dumps(data)}


def node(planned=None, answer=None, machine=SMALL):
    return record.record(planned or survey(machine), answer or status(machine=machine), machine.topology.to_facts())


def report(nodes):
    return fleet.report({name: json.dumps(each) for name, each in nodes.items()}, "2026-03-02T08:15:00Z")


def busy(machine, seed, *extra, sizes=(1, 2, 4, 4, 8, 8, 16), **policy):
    """The status of a node that the real placement has mostly filled."""
    dice, jobs = random.Random(seed), []
    allocator = ClaimRegistry(SimpleNamespace(load=list), machine.topology, Policy(**policy), "/").allocator
    spare = allocator.capacity * dice.choice([0, 0.1, 0.2, 0.5])
    while (size := dice.choice(sizes)) <= allocator.free_shares - spare:
        shares = allocator.place(Request(size))
        if size <= min(map(len, machine.topology.numa_domains)) and len(machine.topology.nodes_of(shares)) > 1:
            break
        allocator.hold(len(jobs), shares)
        names = {"user": dice.choice(["alice", "bob", "chen", "dara"]), "slot": f"slot1_{len(jobs) + 1}"}
        names["memory_mb"] = 256 * size
        jobs.append(
            job(f"{dice.randrange(4100, 4900)}.{len(jobs)}", sorted(allocator.cpus_of(shares)), shares, **names)
        )
    return edited(status(*jobs, *extra, machine=machine, **policy), *[CALM] * (len(jobs) + len(extra)))


def sample(count):
    """A mixed fleet with a little trouble."""
    machines = [
        Machine(sockets=2, cores=20),
        Machine(l3s=4, cores=32),
        Machine(sockets=2, nodes=2, cores=16),
        Machine(sockets=2, cores=20),
        Machine(sockets=4, cores=8),
    ]
    kinds = [node(answer=busy(each, seed), machine=each) for seed, each in enumerate(machines * 3)]
    nodes = {f"node{number:03}": kinds[(number - 1) % len(kinds)] for number in range(1, count)}
    first, second, third = machines[:3]
    stray = job("4711.0", reason="it pins its own threads")
    owed = node(survey(third, num_cpus=128, restart={"needed_for": ["slot CPUs 64 -> 128"]}), busy(third, 2), third)
    return nodes | {
        "node001": node(answer=busy(first, 1, excluded_cpus=[0, 20, 40, 60]), machine=first),
        "node002": node(answer=busy(second, 3, stray), machine=second),
        **dict.fromkeys(["node003", "node008", "node013"], owed),
        "node004": node(answer=busy(HUGE, 5, sizes=(4, 8, 16, 16, 32, 64)), machine=HUGE),
        "node017": node(survey(second, installed={CONFIG: "edited"}), busy(second, 4), second),
        "node021": node(answer=busy(first, 6, job("4712.0", [0, 40])), machine=first),
        "node023": node(answer=status(job("4713.0", [0, 1, 20, 21]), machine=first), machine=first),
        "node005": node(
            answer=edited(busy(first, 7), {"usage": {"waiting": 9.5}, "borrowed_cpus": [39]}), machine=first
        ),
        "node006": node(answer=edited(busy(first, 8), promised_mb={"0": 20992, "1": 6144}), machine=first),
        "node026": node(survey(first, "native", running={"jobs": 9}), NO_COMMAND, first),
        f"node{count:03}": node(answer=UNREACHABLE),
    }


if __name__ == "__main__":
    print(report(sample(int(sys.argv[1]) if sys.argv[1:] else 240))["files"]["corepin-report.html"])
