"""Run with version 0.1.1 on the path: prints, as JSON, each kind of file that it stores, made by its own code."""

import json
import tempfile
from pathlib import Path

import stored_values
from plugins.module_utils.node import restart
from plugins.module_utils.node.claims import Claim, ClaimFiles

from plugins.module_utils import paths
from plugins.module_utils.plan import config_file, planner
from plugins.module_utils.plan.options import Options
from plugins.module_utils.policy import Policy
from plugins.module_utils.rollout import holdover
from plugins.plugin_utils import export
from tests import fleet

directory = Path(tempfile.mkdtemp())
topology = fleet.SMALL.topology
options = Options.read({"oversubscription": 2, "reserved_cores": 1, "slots": "per_numa", "exempt_users": "carol"})
plan, stock = planner.plan(topology, options), planner.plan(topology, Options())
config = config_file.render(plan.settings, holdover.record(plan.capacity, plan.slots))
paths.RESTART_OUTCOME = str(directory / "outcome")
restarts = {}
for state, outcome, rejected in [
    ("restarted", "restarted", ""),
    ("stopped", "stopped", ""),
    ("failed", "failed", ""),
    ("rejected", "failed", "digest"),
]:
    restart._conclude(outcome, "why", rejected)  # this release stored nothing of a restart under way
    restarts[state] = (directory / "outcome").read_text()
status = fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="its user is exempt"))
facts = {"a": {"ansible_facts": {"cpu_topology": {**topology.to_facts(), "source": "sysfs"}}}}
stored = {
    "policy": planner.policy(topology, options, plan.capacity, plan.slots).dumps(),
    "full_policy": stored_values.filled(Policy, stored_values.POLICY).dumps(),
    "config": config,
    "holdover": holdover.config(topology, options, plan, (stock.capacity, stock.slots), 77),
    "fallback": holdover.fallback("", {"/etc/condor/config.d/zz-corepin.conf": config}, 77),
    "claims": stored_values.claim_files(ClaimFiles, stored_values.claims(Claim)),
    "restarts": restarts,
    "status": status["stdout"],
    **fleet.report({"a": fleet.node(answer=fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="late")))})[
        "files"
    ],
    **export.export(facts, "2026-03-02T08:15:00Z")["files"],
}
print(json.dumps(stored))
