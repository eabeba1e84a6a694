"""The plan filter through Ansible, and the documents that must agree with its options."""

import json
import re
import subprocess
from pathlib import Path

import yaml

from plugins.module_utils.plan.options import Options
from tests.machines import Machine
from tools import reference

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
    done = evaluate("facts | corepin.htcondor.plan(oversubscription=1.5)")

    assert done.returncode
    assert "oversubscription = 1.5: affinity wrapper needs a whole number; round it" in done.stdout


def test_the_argument_spec_has_the_plans_options_and_defaults():
    spec = yaml.safe_load((ROOT / "roles/execute_node/meta/argument_specs.yml").read_text())
    options = {
        name.removeprefix("execute_node_"): each for name, each in spec["argument_specs"]["main"]["options"].items()
    }

    assert options.keys() == Options.__dataclass_fields__.keys()
    assert Options.read({name: each.get("default") for name, each in options.items()}) == Options()


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run `make docs`"


def test_links_between_pages_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {path}#{anchor}"
