"""The flow of the playbooks and of the role, with the real actions and stand-ins for the nodes."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
import yaml

from lab import release
from plugins.module_utils.plan.options import Options

ROOT = Path(__file__).parents[2]
STAND_IN = "\nfrom .stand_in_nodes import run_module\nStep._run_module_once = run_module\n"
RESTART = {"execute_node_oversubscription": 2, "execute_node_restart": "peaceful"}
ROLE = {"import_role": {"name": "corepin.htcondor.execute_node"}}


@pytest.fixture(scope="module")
def collections(tmp_path_factory):
    path = tmp_path_factory.mktemp("collections")
    copy = path / "ansible_collections/corepin/htcondor"
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(ROOT / part, copy / part)
    steps = copy / "plugins/plugin_utils/steps"
    shutil.copy(Path(__file__).with_name("stand_in_nodes.py"), steps)
    (steps / "base.py").write_text((steps / "base.py").read_text() + STAND_IN)
    return path


class Fleet:
    def __init__(self, directory, collections):
        self.directory, self.collections = directory, collections

    def has(self, **nodes):
        """Each node's `vars` go into the inventory."""
        hosts = {name: node.pop("vars", {}) for name, node in nodes.items()}
        (self.directory / "hosts.yml").write_text(json.dumps({"htcondor_execute": {"hosts": hosts}}))
        for name, node in nodes.items():
            (self.directory / f"{name}.json").write_text(json.dumps(node))
        (self.directory / "calls").touch()

    def play(self, playbook, *flags, **variables):
        """`playbook` is the name of one of ours, a path, or a list of plays."""
        if isinstance(playbook, list):
            (self.directory / "own.yml").write_text(json.dumps(playbook))
            playbook = self.directory / "own.yml"
        command = ["ansible-playbook", playbook if isinstance(playbook, Path) else f"corepin.htcondor.{playbook}"]
        settings = {"COLLECTIONS_PATH": str(self.collections), "SHOW_CUSTOM_STATS": "true", "NOCOLOR": "true"}
        done = subprocess.run(
            [*command, "--inventory", "hosts.yml", "--extra-vars", json.dumps(variables), *flags],
            cwd=self.directory,
            env={**os.environ, **{f"ANSIBLE_{name}": value for name, value in settings.items()}},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.rc, self.output = done.returncode, done.stdout
        print(self.output)

    def called(self, module):
        calls = map(str.split, (self.directory / "calls").read_text().splitlines())
        return "".join(host for name, host in calls if name == module)

    def modes(self):
        return [json.loads(file.read_text()).get("mode") for file in sorted(self.directory.glob("?.json"))]

    def summary(self):
        stats = json.JSONDecoder().raw_decode(self.output.partition("RUN: ")[2])[0]["corepin_summary"]
        return {outcome: "".join(hosts) for outcome, hosts in stats.items() if hosts}


@pytest.fixture
def fleet(tmp_path, collections):
    return Fleet(tmp_path, collections)


def test_each_playbook_in_one_process_keeps_to_its_own_nodes(fleet):
    fleet.has(a={}, b={"mode": "wrapper"}, c={"fails": "node_apply"}, d={}, e={"mode": "wrapper"})
    steps = [("site", "a"), ("remove", "b"), ("site", "c,e"), ("site", "d")]
    plays = [{"import_playbook": f"corepin.htcondor.{name}", "vars": {"corepin_hosts": on}} for name, on in steps]
    fleet.play(plays, "--skip-tags", "defrag")

    assert fleet.modes() == ["wrapper", "stock", "stock", "wrapper", "wrapper"]


FULL_DISK = {"fails": "node_apply"}


@pytest.mark.parametrize(
    ("nodes", "max_failures", "changed"),
    [
        ({"a": FULL_DISK}, "100%", ""),
        ({"b": {**FULL_DISK, "startd_dies": True}}, "100%", "a"),
        ({"b": FULL_DISK}, 0, "a"),
        ({"b": FULL_DISK, "c": FULL_DISK}, None, "a"),
    ],
    ids=["the first batch", "a startd dies", "none may fail", "one too many"],
)
def test_failures_that_stop_the_batches_and_the_restarts(fleet, nodes, max_failures, changed):
    own = {} if max_failures is None else {"corepin_max_failures": max_failures}
    fleet.has(**{name: {**nodes.get(name, {}), "vars": own} for name in "abcd"})
    fleet.play("site", corepin_batch=1, **RESTART)
    summary = fleet.summary()

    assert (fleet.rc, fleet.called("node_restart")) == (2, "")
    assert (summary.get("changed", ""), summary["failed"]) == (changed, "".join(nodes))
    assert summary["pending"].endswith("d") and "The roll-out has stopped" in fleet.output


@pytest.mark.parametrize(("failing", "variables"), [("b", {}), ("bc", {"corepin_max_failures": " 50 %"})])
def test_nodes_that_fail_after_the_first_batch_are_named_and_the_others_go_on(fleet, failing, variables):
    fleet.has(**{name: dict(FULL_DISK) if name in failing else {} for name in "abcd"})
    fleet.play("site", corepin_batch=1, **RESTART, **variables)
    others = "".join(name for name in "abcd" if name not in failing)

    assert (fleet.rc, fleet.summary()) == (2, {"changed": others, "failed": failing})
    assert set(fleet.called("node_restart")) == set(others)
    assert f"Failed:\n  {', '.join(failing)}: it broke\n" in fleet.output
    assert "has stopped" not in fleet.output and '"progress"' not in fleet.output


def test_the_result_follows_a_long_recap_and_its_counts_add_up(fleet):
    others = {name: {"stage": "in line"} for name in "cdefghijkl"}
    fleet.has(a={"vars": {"execute_node_slots": "many"}}, b={"mode": "wrapper", "cpus": 8}, **others)
    fleet.play("site", corepin_batch="100%", **RESTART)
    result = fleet.output.partition("PLAY RECAP")[2].partition("\nRESULT *")[2].splitlines()[1:]

    assert result[0] == "Execute nodes: 10 changed, 1 unchanged, 1 refused."
    assert result[3] == "Restarts, on 10 of these nodes:" and "restarts by itself" in result[4]


@pytest.mark.parametrize("playbook", ["site", "remove"])
def test_a_run_does_not_speak_of_steps_that_do_not_apply(fleet, playbook):
    fleet.has(a={"mode": "wrapper"})
    fleet.play(playbook)

    assert fleet.rc == 0
    assert not re.search("defrag|template|install", fleet.output, re.IGNORECASE)


def test_refused_and_unreachable_nodes_stop_no_others_and_a_limit_spares_the_rest(fleet):
    """Node b is the whole first batch, and is lost after its plan."""
    fleet.has(a={"answers": 0}, b={"answers": 1}, c={"vars": {"execute_node_slots": "many"}}, d={}, e={}, f={})
    fleet.play("site", "--limit", "!f", **RESTART)

    assert fleet.summary() == {"unreachable": "ab", "refused": "c", "changed": "de"}
    assert (fleet.rc, set(fleet.called("node_restart"))) == (4, set("de"))
    assert fleet.output.partition("PLAY RECAP")[0].count("'many'") == 1
    assert '"progress"' not in fleet.output
    assert " f" not in (fleet.directory / "calls").read_text()


def test_a_node_whose_restart_cannot_begin_is_named_and_the_others_go_on(fleet):
    fleet.has(a={"fails": "node_restart"}, b={})
    fleet.play("site", **RESTART)

    assert (fleet.rc, fleet.summary()) == (2, {"changed": "b", "failed": "a"})


def test_a_fleet_that_is_all_unreachable_gets_its_summary(fleet):
    fleet.has(a={"answers": 0})
    fleet.play("site")

    assert (fleet.rc, "Unreachable: a" in fleet.output) == (4, True)


def test_the_plan_changes_nothing_and_refuses_mistyped_variables(fleet):
    fleet.has(a={}, b={"vars": {"execute_node_slot": "keep"}}, c={"vars": {"corepin_make_room": True}})
    fleet.play("plan")

    assert (fleet.rc, fleet.called("node_apply"), fleet.summary()) == (2, "", {"pending": "a", "refused": "bc"})
    assert "\nNODES " in fleet.output and "did you mean slots?" in fleet.output
    assert "corepin_make_room is set, but has no effect; name it execute_node_make_room" in fleet.output


@pytest.mark.parametrize(
    "wrong", [{"defrag_machines_per_hour": 1e9}, {"corepin_batch": "half"}, {"corepin_max_failures": "-1"}]
)
def test_a_number_out_of_range_is_refused_before_anything_changes(fleet, wrong):
    is_for_the_run = "defrag_machines_per_hour" not in wrong
    fleet.has(a={"vars": {} if is_for_the_run else wrong})
    fleet.play("site", **wrong if is_for_the_run else {})

    assert (fleet.rc, fleet.called("node_plan")) == (2, "")
    assert f"{next(iter(wrong))} = " in fleet.output


def test_a_bad_variable_does_not_hold_up_the_switch(fleet):
    """No task of the switch has the tag `always`, so only the check of the inventory runs."""
    fleet.has(a={"vars": {"defrag_machines_per_hour": "many"}})
    fleet.play("off", "--tags", "always")

    assert (fleet.rc, "PLAY [Set the switch" in fleet.output) == (0, True)


def test_the_role_in_a_block_in_check_mode_with_an_empty_value(fleet):
    fleet.has(a={})
    tasks = [{"block": [ROLE], "check_mode": True}, {"debug": {"msg": "={{ execute_node_result.changed }}="}}]
    fleet.play([{"hosts": "a", "gather_facts": False, "tasks": tasks}], execute_node_make_room="")

    assert (fleet.rc, fleet.modes()) == (0, [None])
    assert "1 would change" in fleet.output and "=True=" in fleet.output


def test_the_roles_types_let_through_every_spelling_that_the_manual_allows(fleet):
    """An empty value counts as unset, words may be in any case, and numbers and booleans may be quoted."""
    names = [option.name for option in fields(Options)]
    as_text = {
        **{"affinity": "Wrapper", "confine": "NUMA_Node", "fill": "PACK", "lend_cpus": "Local", "slots": "Keep"},
        **{"cpu_count": "Measured", "whole_machine": "Wait", "cgroup_memory_policy": "Custom", "state": "Present"},
        **{"memory_binding": "Bind", "on_pin_failure": "Run", "restart": "Never", "cgroup_base": "None"},
        **{"oversubscription": "1.0", "shared_cores": "0", "reserved_cores": "1", "reserved_cpus": "0-3,8"},
        **{"count_hyperthreads": "True", "cgroup_swap": "no", "cpu_quota": "false", "make_room": "Yes"},
        **{"adopt": "true", "allow_opt_out": "on", "push_counts": "FALSE", "exempt_users": "carol, dave"},
        **{"cgroup_memory_hard_limit": "Memory * 1.25", "cgroup_memory_low_limit": "100", "metrics_dir": "/tmp/m"},
        **{"restart_deadline": "12h", "restart_wait": "60", "restart_within": "6h", "max_unavailable": "10%"},
    }
    as_yaml_reads_them = {
        **{"whole_machine": False, "lend_cpus": False, "metrics_dir": False, "exempt_users": ["carol", 1000]},
        **{"reserved_cpus": [0, "2-3"], "cgroup_memory_hard_limit": 4096, "cgroup_memory_low_limit": 1.5},
        **{"restart_deadline": 3600, "restart_wait": 0, "max_unavailable": 2, "oversubscription": 1.0},
    }
    empty = (dict.fromkeys(names, value) for value in (None, "", " "))
    spellings = [as_text, as_yaml_reads_them, {"reserved_cpus": 3, "exempt_users": 1000}, *empty]
    variables = ({f"execute_node_{name}": value for name, value in given.items()} for given in spellings)
    fleet.has(**{host: {"vars": each} for host, each in zip("abcdef", variables)})
    fleet.play([{"hosts": "all", "gather_facts": False, "tasks": [ROLE]}])

    assert as_text.keys() == set(names)
    assert "Validating arguments against arg spec" in fleet.output and "[WARNING]" not in fleet.output
    assert (fleet.rc, fleet.summary()) == (0, {"changed": "abcdef"})


def test_a_playbook_can_rescue_a_refusal_and_read_its_reason(fleet):
    fleet.has(a={})
    tasks = [{"block": [ROLE], "rescue": [{"debug": {"msg": "={{ execute_node_result.refused }}"}}]}]
    tasks += [{"debug": {"msg": "owed: {{ execute_node_result.restart_owed is none }}"}}]
    fleet.play([{"hosts": "a", "gather_facts": False, "tasks": tasks}], execute_node_restart_wait="99d")

    assert "owed: True" in fleet.output, "without a plan, nobody knows whether the node needs a restart"
    assert (fleet.rc, "=execute_node_restart_wait = '99d': write 30 days at most" in fleet.output) == (0, True)


def test_the_example_acts_on_the_result(fleet):
    fleet.has(a={}, b={"cpus": 8})
    fleet.play(ROOT / "examples/own-playbook.yml")

    assert "a will offer 8 slot CPUs on CPUs 0-3" in fleet.output
    assert (fleet.directory / "restarts-owed.txt").read_text() == "a\n"


def test_the_playbooks_and_tags_in_the_last_releases_manual_still_work(fleet, tmp_path):
    old = Path(release.install(list(release.COMMITS)[-1], tmp_path), "ansible_collections/corepin/htcondor")
    blocks = re.findall(r"```yaml\n(- hosts: .*?)```", (old / "docs/rollout.md").read_text(), re.DOTALL)
    (pulled,) = map(yaml.safe_load, blocks)
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    fleet.has(localhost={"cpus": 8, "vars": local}, a={})
    fleet.play(pulled, "--skip-tags", "restart")
    assert (fleet.rc, fleet.called("node_apply"), fleet.called("node_restart")) == (0, "localhost", "")

    fleet.play(pulled, "--tags", "plan,restart")
    assert (fleet.rc, fleet.summary()) == (0, {"changed": "localhost"})

    fleet.play(Path(shutil.copy(old / "examples/own-playbook.yml", tmp_path)))
    assert (fleet.rc, "a will offer 8 slot CPUs" in fleet.output) == (0, True)


def test_the_role_lists_passes_and_documents_every_option_with_its_default():
    defaults, passed, spec = (
        yaml.safe_load((ROOT / "roles/execute_node" / name).read_text())
        for name in ("defaults/main.yml", "vars/main.yml", "meta/argument_specs.yml")
    )
    names = {option.name: f"execute_node_{option.name}" for option in fields(Options)}

    assert defaults.keys() == spec["argument_specs"]["main"]["options"].keys() == set(names.values())
    assert passed["__execute_node_options"] == {name: f"{{{{ {variable} }}}}" for name, variable in names.items()}
    assert Options.read({name: defaults[variable] for name, variable in names.items()}) == Options()


def test_measure_takes_the_first_idle_node_of_each_shape(fleet):
    """With one fork, b has its result before the turn of g comes."""
    others = {"d": {"cpus": 8, "answers": 0}, "e": {"cpus": 8}, "f": {"cpus": 2, "busy": "one"}}
    fleet.has(a={"busy": "a job"}, b={}, c={"busy": "a job"}, **others, g={})
    fleet.play("measure", "--forks", "1")
    nodes = json.loads((fleet.directory / "corepin-measure.json").read_text())["nodes"]

    assert (fleet.rc, fleet.called("node_measure")) == (0, "abcdefg" + "be")
    assert [host for host, node in nodes.items() if node["measured"]] == ["b", "e"]
    assert "cpu_1s_1n_4c_4t: a, b, c, g\nMeasured on b.\n" in fleet.output
    assert "numa_node did 20.0% more work than unpinned jobs" in fleet.output
    assert "in group_vars:\nexecute_node_confine: numa_node\n" in fleet.output
    assert "None is idle. Empty one with condor_off -peaceful -startd.\n  f: one\n" in fleet.output
    assert "Not measured:\n  d: no route to host" in fleet.output


def test_measure_in_check_mode_only_looks(fleet):
    fleet.has(a={}, b={})
    fleet.play("measure", "--check", corepin_measure_cpus="", corepin_measure_seconds=None)

    assert (fleet.rc, "Idle, and not measured: a, b" in fleet.output) == (0, True)
    assert not (fleet.directory / "corepin-measure.json").exists()


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ({"a": {"busy": "a job"}}, "No node could be measured"),
        ({"a": {"command_fails": True}, "b": {}}, "line 1\nline 2"),
    ],
)
def test_measure_fails_if_it_has_measured_nothing(fleet, nodes, message):
    fleet.has(**nodes)
    fleet.play("measure", "--forks", "1")

    assert (fleet.rc, message in fleet.output, "Measured on" in fleet.output) == (2, True, False)
