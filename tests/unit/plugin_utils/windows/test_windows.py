"""What the controller decides for a Windows node. tests/windows has HTCondor's real parser in the loop."""

import re

import pytest

from plugins.plugin_utils.output import preview, summary
from plugins.plugin_utils.progress import NodeVerdict, Progress
from plugins.plugin_utils.windows.config import EXPRESSIONS
from plugins.plugin_utils.windows.remote_plan import HOLDOVER, WindowsRefusal, plan_remotely
from tests.machines import Machine

PATH = r"C:\Condor\config\zz-corepin.conf"
SMALL = Machine(sockets=2, cores=16, siblings="adjacent")
LARGE = Machine(sockets=2, cores=17, siblings="adjacent")
TWO_SMALL_GROUPS = Machine(sockets=2, cores=32, siblings="adjacent", offline="8-63,72-127")


def reply(question, cpus, text=None, pid=7, running=None, version="24.0.1"):
    def trial(text):
        stock = (
            f"CONDOR_VERSION = {version}\nDETECTED_CORES = {cpus}\nDETECTED_CPUS = {cpus}\nDETECTED_MEMORY = 16384\n"
        )
        dump = [f"{line}\n # at: <Detected>\n" for line in stock.splitlines()]
        dump += [f"{line}\n # at: {PATH}, line 1\n" for line in text.splitlines()]
        return {"text": text, "dump": "".join(dump), "integers": {}}

    ads = f"SlotID = 1\nPartitionableSlot = true\nTotalSlotCpus = {running or cpus}\nTotalCpus = {running or cpus}\n"
    trials = list(map(trial, question["trials"]))
    return {"path": PATH, "text": text, "trials": trials, "startd": {"pid": pid, "ads": ads}, "jobs": 0}


def surveyed(machine, options, **node):
    facts, questions = machine.topology.to_facts(), []

    def ask(**question):
        questions.append(question)
        assert len(questions) <= 2
        return reply(question, facts["logical_cpus"], **node)

    return plan_remotely(facts, options, ask)


def text_of(plan):
    return plan.texts[PATH]


@pytest.mark.parametrize("unset", [{}, {"affinity": None}, {"affinity": " "}])
def test_the_default_is_native_up_to_64_cpus(unset):
    outcome = surveyed(SMALL, unset)
    assert (outcome.mode, outcome.notes) == ("native", [])
    assert {"ASSIGN_CPU_AFFINITY = True", "CpuPhysicalCores = 32", "CpuSockets = 2"} <= set(
        text_of(outcome).splitlines()
    )


@pytest.mark.parametrize("machine", [LARGE, TWO_SMALL_GROUPS])
def test_the_default_is_none_with_several_groups(machine):
    node = surveyed(machine, {})
    assert (node.mode, node.num_cpus) == ("none", len(machine.topology.online))
    assert re.match("jobs are not pinned: .* above 64 CPUs", *node.notes)
    assert surveyed(machine, {"affinity": "None"}).notes == []


@pytest.mark.parametrize(
    ("machine", "options", "message"),
    [
        (SMALL, {"affinity": "Wrapper"}, "affinity = 'wrapper': .* need Linux; choose native, static or none"),
        (LARGE, {"affinity": "wrapper"}, "affinity = 'wrapper': .* need Linux; choose none"),
        (LARGE, {"affinity": "native"}, "affinity = 'native': .* above 64 CPUs.*; choose none"),
        (LARGE, {"affinity": "static"}, "affinity = 'static': .* above 64 CPUs.*; choose none"),
        (SMALL, {"cgroup_base": "jobs"}, "cgroup_base = 'jobs': Windows has no cgroups"),
        (SMALL, {"cgroup_swap": "no"}, "cgroup_swap = 'no': Windows has no cgroups"),
        (SMALL, {"cgroup_memory_hard_limit": 1}, "cgroup_memory_hard_limit = 1: Windows has no cgroups"),
        (SMALL, {"cpu_quota": True}, "cpu_quota = True: Windows has no cgroups"),
        (SMALL, {"memory_binding": "bind"}, "memory_binding = 'bind': Windows has no cgroups"),
        (SMALL, {"restart": "drain"}, "restart = 'drain': .* needs systemd"),
        (SMALL, {"oversubscription": "2\ninclude : x"}, "oversubscription = .*: write a number"),
        (SMALL, {"reserved_cores": 1}, "affinity = 'native': .*; choose static$"),
    ],
)
def test_refusals(machine, options, message):
    with pytest.raises(WindowsRefusal, match=f"^execute_node_{message}"):
        surveyed(machine, options)


def test_an_old_htcondor_is_refused():
    with pytest.raises(WindowsRefusal, match="Upgrade it"):
        surveyed(SMALL, {}, version="10.0.9")


def test_options_that_ask_for_no_cgroup_are_accepted():
    assert surveyed(SMALL, {"cpu_quota": "no", "cgroup_base": "none", "memory_binding": "local"}).mode == "native"


def test_options_for_linux_do_not_stop_a_removal():
    node = surveyed(SMALL, {"state": "absent", "affinity": "wrapper", "restart": "drain"}, text="A = 1\n")
    assert (node.surplus, node.texts) == ([PATH], {})


def test_the_planners_warnings_hold():
    notes = surveyed(SMALL, {"count_hyperthreads": False, "oversubscription": 8}, running=256).notes
    assert notes[0].endswith("leaves cores of this node idle; choose static")
    assert notes[1].startswith("16384 MB of memory fill only 128 of the 256")


def test_only_a_file_that_differs_is_pending():
    text = text_of(surveyed(SMALL, {}))
    assert surveyed(SMALL, {}, text=text).outdated == []
    assert surveyed(SMALL, {}, text=text + "A = 1\n").outdated == [PATH]


def test_an_owed_restart_is_shown_and_takes_no_turn():
    nodes = {"w": Progress(NodeVerdict.CHANGED, surveyed(SMALL, {"oversubscription": 2}))}
    assert re.search(r"64 -> 128 +stock -> native +- +- +restart", preview.table(nodes)[1])
    assert list(summary.lines(nodes))[2].endswith("Run condor_restart -peaceful -startd on the node.")
    assert not nodes["w"].stage.is_out_of_service


def test_cpu_lists_keep_to_the_running_slots_until_the_restart():
    options = {"affinity": "static", "slots": "static", "whole_machine": "off", "oversubscription": 1}
    text = text_of(surveyed(SMALL, options))
    assert f"COREPIN_7_SLOT1_CPU_AFFINITY = {','.join(map(str, range(64)))}\n" in text
    assert text_of(surveyed(SMALL, options, text=text)) == text


def test_the_holdover_goes_after_the_restart():
    before = text_of(surveyed(SMALL, {"oversubscription": 2}))
    after = surveyed(SMALL, {"oversubscription": 2}, text=before, pid=8, running=128)
    assert before.startswith(text_of(after) + HOLDOVER)
    assert (after.outdated, after.lapsed) == ([], [PATH]), "it is no drift, and the next run takes it out"


def test_a_holdover_under_the_heading_of_release_0_3_is_still_recognised():
    options = {"oversubscription": 2}
    text = text_of(surveyed(SMALL, options))
    old = text.replace(HOLDOVER, "\n# For the startd that is owed a restart, and without effect on the next.\n")
    assert old != text
    assert text_of(surveyed(SMALL, options, text=old)) == text
    assert surveyed(SMALL, options, text=old, pid=8, running=128).lapsed == [PATH]


def test_a_configuration_that_never_settles_ends_the_questions():
    with pytest.raises(WindowsRefusal, match="other slots each time"):
        plan_remotely(SMALL.topology.to_facts(), {}, lambda **_: reply({"trials": [""]}, 64))


def test_only_expressions_are_evaluated_on_the_node():
    dump = "NUM_CPUS = 8\nNUM_SLOTS = \nSTARTD.NUM_CPUS = 2 * 8\nSLOT_TYPE_1_BACKFILL = True\nnum_slots_type_2 @=end\n"
    assert re.findall(EXPRESSIONS, dump) == ["NUM_CPUS", "num_slots_type_2"]
