"""The modules and the survey, called in the order of the role's tasks."""

import pytest

from plugins.plugin_utils.windows.remote_plan import WindowsRefusal, plan_remotely
from tests.windows.node import MACHINE

pytestmark = pytest.mark.test_all("Windows")


def plan(node, **options):
    def ask(**question):
        reply = node.run("_win_condor_info", **question, timeout=0)
        if reply.get("failed"):
            raise WindowsRefusal(reply["msg"])
        return reply

    try:
        return plan_remotely(MACHINE.topology.to_facts(), options, ask)
    except WindowsRefusal as refusal:
        return str(refusal)


def apply(node, planned, **arguments):
    path, digest = planned.config_file, planned.digest
    text = planned.texts.get(path, "")
    return node.run("_win_condor_config", path=path, text=text, config_digest=digest, timeout=0, **arguments)


def test_check_apply_repeat_and_remove(node):
    planned = plan(node)
    checked = apply(node, planned, _ansible_check_mode=True, _ansible_diff=True)
    assert checked["changed"]
    assert not node.config.parent.exists()

    assert apply(node, planned)["changed"]
    assert node.config.read_bytes() == checked["diff"]["after"].encode()
    assert [node.value(knob) for knob in ("ASSIGN_CPU_AFFINITY", "NUM_CPUS", "CpuSockets")] == ["True", "16", "2"]
    assert not plan(node).is_pending
    assert not apply(node, planned)["changed"]

    removal = plan(node, state="absent")
    assert removal.is_pending
    assert apply(node, removal)["changed"]
    assert not list(node.config.parent.iterdir())
    assert not plan(node, state="absent").is_pending


def test_unset_options_follow_the_sites_expression(node):
    node.write("config/10-site.conf", "NUM_CPUS = 2 * $(DETECTED_CPUS)\r\n")
    node.start_startd(32)
    planned = plan(node)
    assert (planned.num_cpus, planned.restart.needed_for, planned.running.jobs) == (32, [], 1)
    assert "NUM_CPUS" not in planned.texts[planned.config_file]


def test_the_sites_slots_are_sized_under_the_planned_num_cpus(node):
    node.write("config/10-site.conf", "SLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS) - 1\n")
    owed = plan(node, oversubscription=2).restart.needed_for
    assert owed == ["slot CPUs 16 -> 32", "slots 1 partitionable -> 31 static"]


def test_attributes_keep_to_the_startd_that_is_owed_a_restart(node):
    assert apply(node, plan(node, oversubscription=4))["changed"]
    assert (node.value("CpuSlotsPerCore"), node.value("COREPIN_4242_CpuSlotsPerCore")) == ("8", "2")
    assert not plan(node, oversubscription=4).is_pending


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("condor_config.local", "ASSIGN_CPU_AFFINITY = false\r\n", "ASSIGN_CPU_AFFINITY is set to 'false' in {path}, "),
        ("config/zzz.conf", "CpuSockets = 9\r\n", "CpuSockets is set to '9' in {path}, "),
        ("config/10-site.conf", "no such line\r\n", "{path}"),
        ("condor_config.local", "LOCAL_CONFIG_DIR =\r\n", "LOCAL_CONFIG_DIR names no directory"),
        ("ads", "", "The startd runs, but its slots cannot be read: it advertises none"),
    ],
)
def test_what_is_wrong_on_the_node_is_refused(node, name, text, message):
    node.write(name, text)
    assert message.format(path=node.root / name) in plan(node)
    assert not node.config.exists()


def test_a_stopped_startd_gets_only_the_file(node):
    node.write("processes", "")
    node.write("on_reconfig", "exit 1")
    assert not apply(node, plan(node)).get("failed")
    assert node.value("CpuAffinityMode") == '"native"'


@pytest.mark.parametrize(
    ("script", "previous", "message"),
    [
        (': > "$NODE/processes"', "# ours\n", "The startd stopped"),
        ("exit 0", None, "The startd does not advertise the new configuration"),
        ("echo denied >&2; exit 1", "# ours\n", "condor_reconfig failed: denied"),
    ],
)
def test_a_failed_reconfig_is_rolled_back(node, script, previous, message):
    node.write("on_reconfig", script)
    if previous:
        node.write(node.config, previous)
    result = node.run("_win_condor_config", path=str(node.config), text="A = 1\n", config_digest="abc", timeout=0)
    assert result["msg"].startswith(message)
    assert (node.config.read_text() if node.config.exists() else None) == previous
