"""Run with version 0.1.1 on the path: prints, as JSON, each kind of file that it stores, made by its own code."""

import json
import tempfile
from pathlib import Path

from plugins.module_utils.node import restart
from plugins.module_utils.node.claims import Claim, ClaimFiles

from plugins.module_utils import paths
from plugins.module_utils.plan import config_file, planner
from plugins.module_utils.plan.options import Options
from plugins.module_utils.rollout import holdover
from plugins.plugin_utils import export
from tests import fleet

directory = Path(tempfile.mkdtemp())
topology = fleet.SMALL.topology
options = Options.read({"oversubscription": 2, "reserved_cores": 1, "slots": "per_numa", "exempt_users": "carol"})
plan, stock = planner.plan(topology, options), planner.plan(topology, Options())
config = config_file.render(plan.settings, holdover.record(plan.capacity, plan.slots))
ClaimFiles(str(directory)).save(
    Claim(7, 8, 9, "slot1_1", "1.0", "alice", method="cpuset", count=2, shares=[1, 1], cpus=[1])
)
paths.RESTART_OUTCOME = str(directory / "outcome")
restart._conclude("failed", "why", rejected="digest")
status = fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="its user is exempt"))
facts = {"a": {"ansible_facts": {"cpu_topology": {**topology.to_facts(), "source": "sysfs"}}}}
stored = {
    "policy": planner.policy(topology, options, plan.capacity, plan.slots).dumps(),
    "config": config,
    "holdover": holdover.config(topology, options, plan, (stock.capacity, stock.slots), 77),
    "fallback": holdover.fallback("", {"/etc/condor/config.d/zz-corepin.conf": config}, 77),
    "claim": (directory / "7.json").read_text(),
    "outcome": (directory / "outcome").read_text(),
    "status": status["stdout"],
    **fleet.report({"a": fleet.node(answer=fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="late")))})[
        "files"
    ],
    **export.export(facts, "2026-03-02T08:15:00Z")["files"],
}
print(json.dumps(stored))
