"""The plan filter through Ansible, and the argument spec that must agree with its options."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from plugins.module_utils.plan.options import Options
from tests.machines import Machine

ROOT = Path(__file__).parents[2]


def evaluate(expression):
    variables = {"facts": Machine(sockets=2).topology.to_facts()}
    command = ["ansible", "localhost", "-m", "debug", "-a", json.dumps({"msg": f"{{{{ {expression} }}}}"})]
    return subprocess.run(
        [*command, "-e", json.dumps(variables)], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def test_a_plan():
    done = evaluate("facts | corepin.htcondor.plan(oversubscription='4', reserved_cpus=[0, '2-3'], affinity='None')")
    plan = json.loads(done.stdout.partition("=>")[2])["msg"]

    assert (plan["settings"]["NUM_CPUS"], plan["job_cpus"]) == (52, [1, *range(4, 16)])
    assert plan["warnings"] == ["with affinity none, nothing keeps jobs off the reserved CPUs"]


def test_a_refusal_names_the_option_the_value_and_the_mend():
    done = evaluate("facts | corepin.htcondor.plan(oversubscription=1.5, affinity='static')")

    assert done.returncode
    assert "oversubscription = 1.5: affinity static needs a whole number; round it" in done.stdout


def test_the_argument_spec_has_the_plans_options_and_defaults():
    spec = yaml.safe_load((ROOT / "roles/execute_node/meta/argument_specs.yml").read_text())
    options = {
        name.removeprefix("execute_node_"): each for name, each in spec["argument_specs"]["main"]["options"].items()
    }

    assert options.keys() == Options.__dataclass_fields__.keys()
    assert Options.read({name: each.get("default") for name, each in options.items()}) == Options()


@pytest.mark.parametrize("name", ["online_cpus", "socket_cpus", "core_cpus"])
def test_facts_with_an_empty_cpu_list_get_a_message(name):
    done = evaluate(f"facts | combine(dict({name}=[])) | corepin.htcondor.plan")

    assert (bool(done.returncode), "online_cpus are empty, or its" in done.stdout) == (True, True)
