"""Configurations of the kinds that sites have, read by HTCondor's own parser, on a node of 32 threads."""

from pathlib import Path

import pytest

from plugins.module_utils import cpulist
from plugins.module_utils.condor.config import Config
from plugins.module_utils.plan import planner
from plugins.module_utils.plan.errors import PlanError
from plugins.module_utils.plan.options import Options
from plugins.module_utils.rollout import site_config, validation
from tests.machines import Machine

TOPOLOGY = Machine(sockets=2, cores=8).topology  # CPUs n and n + 16 share a core
# HTCondor takes this variable for the number of CPUs that it has detected, since 23.9.
DAEMONS = {"OMP_NUM_THREADS": "32"}
HALVES = "SLOT_TYPE_1 = cpus=16\nSLOT_TYPE_1_PARTITIONABLE = true\nNUM_SLOTS_TYPE_1 = 2\n"
HEADROOM = "NUM_CPUS = $(DETECTED_CPUS) - 2\n"
ONE_SLOT = "SLOT_TYPE_1 = 100%\nSLOT_TYPE_1_PARTITIONABLE = true\nNUM_SLOTS_TYPE_1 = 1\n"
PLACES = ["config.d/50-site", "config.d/zzz-later", "condor_config.local"]

pytestmark = pytest.mark.parametrize("programs", ["24.0", "25.7"], indirect=True)


@pytest.fixture
def run(directory):
    """Installs a plan beside the site's lines. Returns it with its policy, and the configuration that results."""

    def install(lines="", file="config.d/50-site", variables=None, **given):
        (directory.parent / file).write_text(f"MEMORY = 65536\n{lines}")
        options, variables = Options.read(given), DAEMONS | (variables or {})
        installed = Config(variables=variables)
        with installed.trial("") as theirs:
            plan = site_config.plan(TOPOLOGY, options, theirs, installed)
        Path(installed.own_file).write_text(validation.checked_config(plan, installed, "/no/holdover")[0])
        return plan, planner.policy(TOPOLOGY, options, plan.capacity, plan.slots), Config(variables=variables)

    return install


def test_with_no_variables_the_count_follows_the_machine(run):
    run()

    assert Config(variables={"OMP_NUM_THREADS": "48"}).integer("NUM_CPUS") == 48


@pytest.mark.parametrize(
    ("small", "factor"),
    [
        ("NUM_CPUS = 64\nSLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = 32", 1),
        ("NUM_CPUS = 64\nSLOT_TYPE_1 = cpus=32\nSLOT_TYPE_1_PARTITIONABLE = true\nNUM_SLOTS_TYPE_1 = 1", 1),
        ("NUM_CPUS = 96\nSLOT_TYPE_1 = cpus=1\nNUM_SLOTS_TYPE_1 = 64", 2),
    ],
)
def test_a_slot_that_offers_every_cpu_again_is_no_oversubscription(run, small, factor):
    plan, policy, _ = run(f"{small}\nSLOT_TYPE_2 = cpus=32\nNUM_SLOTS_TYPE_2 = 1\n")

    assert (policy.oversubscription, policy.whole_slots) == (factor, [str(len(plan.slots))])


def test_a_count_that_the_slots_do_not_use_is_no_oversubscription(run):
    assert run(f"NUM_CPUS = 64\n{HALVES}")[1].oversubscription == 1


def test_slots_that_grow_with_the_count_are_kept(run):
    plan, _, _ = run("SLOT_TYPE_1 = 1/3\nNUM_SLOTS_TYPE_1 = 3\n", oversubscription=2)

    assert [slot.cpus for slot in plan.slots] == [21] * 3


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (HALVES, "would offer only 32 of the 64 slot CPUs"),
        ("SLOT_TYPE_1 = cpus=1, memory=2048\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\n", "need 131072 MB, and MEMORY is 65536"),
        ("SLOT_TYPE_1 = c=1 r=1024\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\nRESERVED_MEMORY = 1\n", "MEMORY is 65535"),
        ("SLOT_TYPE_1 = cpus=1, disk=3%\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\n", "need 192% of the disk"),
        ("SLOT_TYPE_1 = cpus=1, swap=1/32\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\n", "need 200% of the swap"),
    ],
)
def test_slots_that_work_as_they_are_but_not_when_oversubscribed_are_refused(run, lines, message):
    run(lines)
    with pytest.raises(PlanError, match=message):
        run(lines, oversubscription=2)


@pytest.mark.parametrize("file", PLACES)
@pytest.mark.parametrize(("options", "count"), [({}, 30), ({"oversubscription": 4}, 120), ({"reserved_cores": 2}, 28)])
def test_the_sites_spare_cpus_stay_spare_wherever_it_says_so(run, file, options, count):
    plan, policy, config = run(HEADROOM, file, **options)

    assert config.integer("NUM_CPUS") == plan.slots[0].cpus == count
    assert (32 - len(policy.excluded_cpus)) * policy.oversubscription == count


@pytest.mark.parametrize("file", PLACES)
@pytest.mark.parametrize(
    ("lines", "options", "knob", "value"),
    [
        ("ASSIGN_CPU_AFFINITY = true", {}, "ASSIGN_CPU_AFFINITY", "False"),
        ("STARTD.ASSIGN_CPU_AFFINITY = false", {"affinity": "native"}, "ASSIGN_CPU_AFFINITY", "True"),
        ("STARTER.ENFORCE_CPU_AFFINITY = true", {}, "ENFORCE_CPU_AFFINITY", "False"),
        ("COUNT_HYPERTHREAD_CPUS = true", {"count_hyperthreads": False}, "COUNT_HYPERTHREAD_CPUS", "False"),
        ("STARTD.NUM_CPUS = 32", {"oversubscription": 2}, "NUM_CPUS", "64"),
        ("BASE_CGROUP = theirs", {"cgroup_base": "ours"}, "BASE_CGROUP", "ours"),
        ("SLOT1_CPU_AFFINITY = 5", {"affinity": "static", "slots": "static"}, "SLOT1_CPU_AFFINITY", "0"),
        (ONE_SLOT, {"slots": "static"}, "NUM_SLOTS_TYPE_1", "32"),
    ],
)
def test_a_knob_that_we_replace_is_replaced_wherever_it_stands(run, file, lines, options, knob, value):
    plan, _, config = run(f"{lines}\n", file, **options)

    assert config.get(knob) == value
    assert run(f"{lines}\n", file, **options)[0] == plan


def test_slots_are_checked_under_our_count_although_the_site_sets_its_own_last(run):
    lines = "STARTD.NUM_CPUS = 32\nSLOT_TYPE_1 = cpus=1, memory=2048\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\n"

    with pytest.raises(PlanError, match="need 131072 MB"):
        run(lines, "condor_config.local", oversubscription=2)


def test_our_slots_do_not_mix_with_the_sites_if_our_second_reading_is_lost(run, directory):
    run(ONE_SLOT, "condor_config.local", slots="per_numa")
    (directory / "zzz-later").write_text(f"LOCAL_CONFIG_FILE = {directory.parent}/condor_config.local\n")

    assert [each.resources for each in site_config.slot_types(Config(variables=DAEMONS))] == [
        "cpus=16, memory=16/32"
    ] * 2


def test_memory_that_grows_with_the_count_is_enough(run):
    lines = "MEMORY = 2048 * $(NUM_CPUS)\nSLOT_TYPE_1 = cpus=1, memory=2048\nNUM_SLOTS_TYPE_1 = $(NUM_CPUS)\n"

    assert len(run(lines, oversubscription=2)[0].slots) == 64


def test_spare_cpus_cost_no_core_where_threads_will_do(run):
    plan, _, _ = run("NUM_CPUS = 24\n")

    assert all(core & plan.capacity.cpus for core in TOPOLOGY.cores)
    assert [len(node & plan.capacity.cpus) for node in TOPOLOGY.numa_domains] == [12, 12]


def test_each_slot_keeps_the_sites_own_list(run):
    lists = "ENFORCE_CPU_AFFINITY = true\nSLOT2_CPU_AFFINITY = 8 9 10, 11\n"

    assert run(HALVES + lists)[1].slot_cpus == {"2": [8, 9, 10, 11]}
    assert "lists have no effect" in run(HALVES + lists, affinity="native")[0].warnings[0]
    assert run(HALVES + lists.replace("true", "false"))[1].slot_cpus == {}


def test_the_spare_cpus_are_those_in_none_of_the_sites_lists(run):
    listed = " ".join(map(str, cpulist.parse("0-4,6-20,22-31")))

    assert run(f"{HEADROOM}ENFORCE_CPU_AFFINITY = true\nSLOT1_CPU_AFFINITY = {listed}\n")[1].excluded_cpus == [5, 21]


def test_what_the_daemons_environment_sets_is_the_sites(run, directory):
    (directory.parent / "extras").write_text("NUM_CPUS = 24\n")
    included = run("include ifexist : $ENV(EXTRAS)\n", variables={"EXTRAS": str(directory.parent / "extras")})
    direct = run(variables={"_CONDOR_NUM_CPUS": "20"})

    assert (included[0].capacity.num_cpus, direct[0].capacity.num_cpus) == (24, 20)


def test_every_spelling_of_a_knob_that_we_extend_is_extended(run):
    lines = "SLOT_TYPE_1 = cpus=4\nNUM_SLOTS_TYPE_1 = 8\nSLOT_TYPE_1_START = Awake\nSTARTD.SUSPEND = Hot\n"
    _, _, config = run(f"{lines}STARTD.STARTD_ATTRS = Rack\n", whole_machine="suspend")

    assert all(part in config.get("SLOT_TYPE_1_START") for part in ("Awake", "RequiresWholeMachine"))
    assert all(part in config.get("SUSPEND") for part in ("Hot", "WholeMachineClaimed"))
    assert {"Rack", "CpuSockets", "CorepinConfig"} <= set(config.words("STARTD_ATTRS"))


def test_our_own_gate_for_a_restart_is_not_taken_for_the_sites(run, directory):
    before = run(on_pin_failure="refuse")[0]
    (directory / "zz-corepin-restart.conf").write_text("STARTD.START = False\n")

    assert run(on_pin_failure="refuse")[0] == before
