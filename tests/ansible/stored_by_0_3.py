"""Run with version 0.3.0 on the path: prints, as JSON, each kind of file that it stores, made by its own code."""

import json
import tempfile
from pathlib import Path

import stored_values
from plugins.module_utils.node.service.claims.claim import Claim, Tally
from plugins.module_utils.node.service.claims.store import ClaimFiles

from plugins.module_utils import paths
from plugins.module_utils.plan import config_file, planner
from plugins.module_utils.plan.options import Options
from plugins.module_utils.policy import Policy
from plugins.module_utils.restart import fallback, record
from plugins.module_utils.rollout import holdover
from plugins.plugin_utils.output import export
from tests import fleet

directory = Path(tempfile.mkdtemp())
topology = fleet.SMALL.topology
given = {"oversubscription": 1.5, "reserved_cores": 1, "slots": "per_numa", "lend_cpus": "local", "cpu_quota": False}
options = Options.read(given)
plan, stock = planner.plan(topology, options), planner.plan(topology, Options())
config = config_file.render(plan.settings, holdover.sizing_of(plan.capacity, plan.slots))
paths.RESTART_OUTCOME = str(directory / "outcome")
order = record.Order(True, 60, fleet.CONFIG, "/run/address", ["/scratch"], [1])
restarts = {}
for state in record.State:
    rejected = "digest" if state.value in ("rolling back", "rejected") else ""
    record.Record(state, "why", rejected, 5, order, (77, 1), (76, 2)).save()
    restarts[state.value] = (directory / "outcome").read_text()
status = fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="its user is exempt"))
report = fleet.report({"a": fleet.node(answer=fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="late")))})
facts = {"a": {"topology": json.dumps({**topology.to_facts(), "source": "sysfs"})}}
tally = stored_values.filled(Tally, stored_values.TALLY)
stored = {
    "policy": planner.policy(topology, options, plan.capacity, plan.slots).dumps(),
    "full_policy": stored_values.filled(Policy, stored_values.POLICY).dumps(),
    "config": config,
    "holdover": holdover.config(topology, options, plan, (stock.capacity, stock.slots), 77),
    "fallback": fallback.text("", {fleet.CONFIG: config}, 77),
    "claims": stored_values.claim_files(ClaimFiles, stored_values.claims(Claim, tally=tally)),
    "restarts": restarts,
    "status": status["stdout"],
    **report["files"],
    **export.export(facts, "2026-03-02T08:15:00Z")["files"],
}
print(json.dumps(stored))
