"""What earlier releases stored and offered. The scenario rollout upgrades a node from each under running jobs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from lab import release
from plugins.module_utils import paths
from plugins.module_utils.condor.processes import Process
from plugins.module_utils.plan.slots import Slot
from plugins.module_utils.policy import Policy
from plugins.module_utils.restart import fallback, record
from plugins.module_utils.rollout import holdover
from plugins.module_utils.rollout.live import Startd
from plugins.module_utils.service.claims.store import ClaimFiles
from plugins.module_utils.version import VERSION
from plugins.plugin_utils.output import export
from tests import fleet

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=release.COMMITS)
def version(request):
    return request.param


@pytest.fixture(scope="module")
def old(version, tmp_path_factory):
    return Path(release.install(version, tmp_path_factory.mktemp("old")), "ansible_collections/corepin/htcondor")


def run_in(old, *arguments):
    command, environment = [sys.executable, *arguments], {**os.environ, "PYTHONPATH": str(old)}
    return json.loads(subprocess.check_output(command, env=environment, cwd=old))


@pytest.fixture(scope="module")
def stored(version, old):
    major, minor, _ = version.split(".")
    return run_in(old, Path(__file__).with_name(f"stored_by_{major}_{minor}.py"))


def is_kept(before, now):
    """Whether `now` has all that `before` had. It may have further keys."""
    if isinstance(before, dict):
        return all(name in now and is_kept(value, now[name]) for name, value in before.items())
    return len(before) == len(now) and all(map(is_kept, before, now)) if isinstance(before, list) else before == now


@pytest.fixture
def claim_files(stored, tmp_path):
    (tmp_path / "old").mkdir()
    for name, text in stored["claims"].items():
        (tmp_path / "old" / name).write_text(text)
    return ClaimFiles(str(tmp_path / "old"))


def saved_again(claims, directory):
    """Returns what today's release stores for these claims, by starter."""
    for claim in claims:
        ClaimFiles(str(directory)).save(claim)
    return by_starter(path.read_text() for path in directory.glob("*.json"))


def by_starter(texts):
    """A tally's fields stand beside its claim's, since a later release may add to either."""
    claims = {claim["starter"]: claim for claim in map(json.loads, texts)}
    for claim in claims.values():
        claim |= {f"tally.{name}": value for name, value in (claim.pop("tally", None) or {}).items()}
    return claims


def test_its_claims_open_whole(stored, claim_files, tmp_path):
    before = by_starter(text for name, text in stored["claims"].items() if name != "moves")
    now = saved_again(claim_files.load(), tmp_path / "new")

    assert before.keys() == now.keys() == {7, 17, 27}
    for starter, claim in before.items():
        assert claim.items() <= now[starter].items()


def test_its_unfinished_moves_open_whole(stored, claim_files, tmp_path):
    before = by_starter(stored["claims"]["moves"].splitlines())
    now = saved_again(claim_files.unfinished_moves(), tmp_path / "new")

    assert before.keys() == now.keys() == {7, 17, 27}
    for starter, claim in before.items():
        assert claim.items() <= now[starter].items()


@pytest.mark.parametrize("name", ["policy", "full_policy"])
def test_its_policy_opens_whole(stored, name):
    """The holdover's policy has the same form, with a `startd_pid`, as the full one has."""
    assert json.loads(stored[name]).items() <= json.loads(Policy.loads(stored[name]).dumps()).items()


def test_its_configuration_and_holdover_tell_how_the_startd_is_sized(version, stored):
    def in_force(name, num_cpus, *slots):
        startd = Startd(Process(77, 0, "", 1, 0), num_cpus, [Slot(size, True) for size in slots], "", "")
        return holdover.sizing_of(*holdover.in_force(fleet.SMALL.topology, startd, [stored[name]]))

    slots = (12, 16) if version == "0.1.1" else (9, 12)
    for name, sizing in {
        "config": in_force("config", sum(slots), *slots),
        "holdover": in_force("holdover", 16, 16),
    }.items():
        written = json.loads(stored[name].splitlines()[1].removeprefix("# corepin: "))
        assert sizing == {key: value for key, value in written.items() if key not in ("format", "startd_pid")}


def test_its_fallback_opens_whole(stored, tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "FALLBACK", str(tmp_path / "fallback"))
    (tmp_path / "fallback").write_text(stored["fallback"])

    assert fallback.stored() == {fleet.CONFIG: stored["config"]}
    assert fallback.text(stored["fallback"], {}, 77) == stored["fallback"], "it is kept while its startd runs"


def test_its_restarts_open_whole_in_every_state(version, stored, tmp_path, monkeypatch):
    file = tmp_path / "outcome"
    monkeypatch.setattr(paths, "RESTART_OUTCOME", str(file))

    assert len(stored["restarts"]) == (4 if version == "0.1.1" else 12)
    for state, text in stored["restarts"].items():
        file.write_text(text)
        last, before = record.load(), json.loads(text)
        assert (last.state, last.message, last.rejected) == (record.State(state), "why", before["rejected"])
        last.save()
        assert is_kept(before | {"outcome": state}, json.loads(file.read_text()))


def test_todays_outputs_have_all_that_its_had(version, stored):
    status = fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="its user is exempt"))
    report = fleet.report(
        {"a": fleet.node(answer=fleet.status(fleet.job("1.0", [1]), fleet.job("2.0", reason="late")))}
    )
    topology = json.dumps({**fleet.SMALL.topology.to_facts(), "source": "sysfs"})
    now = {
        "status": status["stdout"],
        **report["files"],
        **export.export({"a": {"topology": topology}}, "2026-03-02T08:15:00Z")["files"],
    }

    for name in ("status", "corepin-report.json", "corepin-facts.json"):
        assert is_kept(json.loads(stored[name].replace(version, VERSION)), json.loads(now[name])), name
    assert now["corepin-facts.csv"] == stored["corepin-facts.csv"]


def test_its_playbooks_plugins_variables_and_templates_are_all_there(old):
    def is_public(page):
        return "may change between releases" not in " ".join(page.read_text().split())

    pages = [*old.glob("playbooks/*.yml"), *old.glob("plugins/filter/*.yml"), *old.glob("plugins/modules/*.*")]
    scripts = {page for page in pages if page.suffix == ".ps1"}
    assert [
        page for page in set(pages) - scripts if is_public(page) and not (ROOT / page.relative_to(old)).exists()
    ] == []

    for role in ("execute_node", "topology", "access_point", "defrag"):
        page = old / "roles" / role / "meta/argument_specs.yml"
        before, now = (
            yaml.safe_load(each.read_text())["argument_specs"]["main"]["options"]
            for each in (page, ROOT / page.relative_to(old))
        )
        defaults = [{name: option.get("default") for name, option in each.items()} for each in (before, now)]
        changed = {name for name, default in defaults[0].items() if defaults[1][name] != default}
        with_upgrade_steps = {f"execute_node_{name}" for name in ("push_counts", "make_room", "lend_cpus")}
        assert changed <= with_upgrade_steps, "the changelog needs an upgrade step for each"

    before, now = (
        set(re.findall(r"SUBMIT_TEMPLATE_\w+", (root / "roles/access_point/files/submit.conf").read_text()))
        for root in (old, ROOT)
    )
    assert before and before <= now


SIZES = """
import json, sys
from plugins.module_utils.plan import options, planner
from tests import fleet
plans = (planner.plan(fleet.SMALL.topology, options.Options.read(given)) for given in json.loads(sys.argv[1]))
print(json.dumps([[slot.cpus for slot in plan.slots] + [plan.settings.get("NUM_CPUS")] for plan in plans]))
"""


def test_the_variables_in_its_manual_and_examples_give_a_node_the_same_slots(old):
    texts = [path.read_text() for path in old.glob("examples/inventory/group_vars/*")]
    for page in [old / "README.md", *old.glob("docs/*.md")]:
        texts += re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
    lines = ("\n".join(re.findall(r"^ *execute_node_(.*)", text, re.MULTILINE)) for text in texts)
    inventories = list(filter(None, map(yaml.safe_load, lines)))

    assert len(inventories) >= 2
    assert run_in(ROOT, "-c", SIZES, json.dumps(inventories)) == run_in(old, "-c", SIZES, json.dumps(inventories))
