"""The plan: its settings, the spellings that it accepts, and its refusals."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from plugins.module_utils import cpulist
from plugins.module_utils.plan import config_file, planner, slots
from plugins.module_utils.plan.errors import PlanError
from plugins.module_utils.plan.options import Options
from plugins.module_utils.plan.site import Site, SlotType
from plugins.module_utils.policy import Policy
from tests.machines import BUILT, CAPTURES, Machine

SERVER = Machine(sockets=2, nodes=2, cores=8)  # CPUs n and n + 16 share a core


def plan(machine=SERVER, site=None, **options):
    return planner.plan(machine.topology, Options.read(options), site)


def lists(planned):
    return [
        cpulist.parse(value) for knob, value in planned.settings.items() if re.fullmatch(r"SLOT\d+_CPU_AFFINITY", knob)
    ]


def test_the_defaults():
    assert plan().settings == {
        "NUM_CPUS": 32,
        "COUNT_HYPERTHREAD_CPUS": True,
        "ASSIGN_CPU_AFFINITY": False,
        "ENFORCE_CPU_AFFINITY": False,
        "USER_JOB_WRAPPER": "/usr/local/libexec/corepin-wrapper",
        "CpuSockets": 2,
        "CpuPhysicalCores": 16,
        "CpuCoresPerSocket": 8,
        "CpuThreadsPerCore": 2,
        "CpuNumaNodes": 4,
        "CpuSlotsPerCore": 2,
        "CpuMaxJobCores": 16,
        "CpuAffinityMode": '"wrapper"',
        "CpuConfinement": '"cpus"',
        "STARTD_ATTRS": "$(STARTD_ATTRS) CpuSockets CpuPhysicalCores CpuCoresPerSocket CpuThreadsPerCore"
        " CpuNumaNodes CpuSlotsPerCore CpuMaxJobCores CpuAffinityMode CpuConfinement",
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"oversubscription": 4}, {"NUM_CPUS": 128, "CpuSlotsPerCore": 8}),
        ({"oversubscription": 4, "count_hyperthreads": False}, {"NUM_CPUS": 64, "CpuSlotsPerCore": 4}),
        ({"oversubscription": 1.1, "affinity": "native"}, {"NUM_CPUS": 35}),
        ({"oversubscription": 4, "cpu_count": "detected"}, {"NUM_CPUS": "4 * $(DETECTED_CPUS)"}),
        ({"reserved_cores": 3}, {"NUM_CPUS": 26, "CpuCoresPerSocket": 6, "CpuPhysicalCores": 16}),
        (
            {"affinity": "native"},
            {"ASSIGN_CPU_AFFINITY": True, "ENFORCE_CPU_AFFINITY": False, "USER_JOB_WRAPPER": None},
        ),
        (
            {"affinity": "static"},
            {"ASSIGN_CPU_AFFINITY": False, "ENFORCE_CPU_AFFINITY": True, "USER_JOB_WRAPPER": None},
        ),
        ({"affinity": "none"}, {"ASSIGN_CPU_AFFINITY": False, "ENFORCE_CPU_AFFINITY": False, "USER_JOB_WRAPPER": None}),
        ({"cgroup_swap": False, "cgroup_base": "jobs"}, {"DISABLE_SWAP_FOR_JOB": True, "BASE_CGROUP": "jobs"}),
        (
            {"cgroup_memory_hard_limit": "Memory * 1.25", "cgroup_memory_low_limit": 512},
            {"CGROUP_MEMORY_LIMIT_POLICY": "custom", "CGROUP_LOW_MEMORY_LIMIT": "512"},
        ),
    ],
)
def test_settings(options, expected):
    settings = plan(**options).settings

    assert {knob: settings.get(knob) for knob in expected} == expected


@pytest.mark.parametrize(
    ("machine", "num_cpus"),
    [
        (Machine(cores=4, efficient_cores=8), 16),
        (Machine(cores=8, allowed="4-7"), 4),
        (Machine(cores=8, offline=0, isolated="14-15"), 13),
    ],
)
def test_only_the_cpus_that_jobs_can_use_are_counted(machine, num_cpus):
    assert plan(machine).settings["NUM_CPUS"] == num_cpus


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"oversubscription": " 4 "}, {"oversubscription": 4}),
        ({"oversubscription": 4.0}, {"oversubscription": 4}),
        ({"affinity": "Wrapper", "slots": "Per-NUMA"}, {"slots": "per_numa"}),
        ({"count_hyperthreads": "No", "adopt": "yes", "cpu_quota": 0}, {"count_hyperthreads": False, "adopt": True}),
        ({"reserved_cpus": 0}, {"reserved_cpus": [0]}),
        ({"reserved_cpus": "0-3, 8"}, {"reserved_cpus": [0, 1, 2, 3, 8]}),
        ({"reserved_cpus": [0, "2-3"]}, {"reserved_cpus": [0, 2, 3]}),
        ({"reserved_cpus": "none", "reserved_cores": "0", "oversubscription": "", "exempt_users": None}, {}),
        ({"exempt_users": "bob, alice"}, {"exempt_users": ["alice", "bob"]}),
        ({"cgroup_memory_policy": "Hard"}, {"cgroup_memory_policy": "hard"}),
    ],
)
def test_spellings(typed, clean):
    assert Options.read(typed) == Options.read(clean)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"oversubscripton": 4}, "oversubscripton = 4: .*did you mean oversubscription"),
        ({"corepin_make_room": ""}, "corepin_make_room is set, but has no effect; name it execute_node_make_room"),
        ({"affinity": "numa"}, "affinity = 'numa': choose one of wrapper, native"),
        *(({"oversubscription": bad}, "write a number above 0") for bad in (0, -1, "4x", "1,5", True, 1e9, "nan", [4])),
        ({"oversubscription": 1.5, "affinity": "static"}, "oversubscription = 1.5: affinity static needs a whole"),
        ({"oversubscription": 0.01, "affinity": "none"}, "no slot CPU"),
        ({"count_hyperthreads": "maybe"}, "write true or false"),
        ({"reserved_cpus": "3-1"}, "runs backwards"),
        ({"reserved_cpus": 99}, "this node has CPUs 0-31"),
        ({"reserved_cpus": "0-31"}, "leave one"),
        ({"reserved_cores": 16}, "leave one of the 16 cores"),
        ({"reserved_cores": 1, "reserved_cpus": 0}, "keep one"),
        ({"reserved_cpus": "0-15", "count_hyperthreads": False}, "no whole core"),
        ({"reserved_cpus": 0, "affinity": "native"}, "would pin jobs to CPUs 0,"),
        ({"reserved_cpus": 0, "cpu_count": "detected"}, "choose measured"),
        ({"slots": "per_numa", "cpu_count": "detected"}, "choose measured"),
        ({"cgroup_memory_policy": "soft"}, "silently set no limit"),
        ({"cgroup_memory_policy": "custom"}, "set cgroup_memory_hard_limit"),
        ({"cgroup_memory_policy": "hard", "cgroup_memory_hard_limit": 1}, "would ignore"),
        *(({"cgroup_memory_hard_limit": bad}, "write MiB") for bad in ("4G", "Memory *", "2 ** 9", "(1")),
    ],
)
def test_refusals(options, message):
    with pytest.raises(PlanError, match=message):
        plan(**options)


@pytest.mark.parametrize("machine", [Machine(offline=2), Machine(allowed="4-7"), Machine(isolated=7)])
def test_native_is_refused_where_htcondor_would_use_the_wrong_cpus(machine):
    with pytest.raises(PlanError, match="choose wrapper or static"):
        plan(machine, affinity="native")


@pytest.mark.parametrize("option", Options.__dataclass_fields__)
@pytest.mark.parametrize("text", ["1\ninclude command : id", "$(X)", "$ENV(HOME)", "a\\", "a @=end", "1 # x", "1\rA=1"])
def test_no_value_adds_a_line_a_macro_or_an_include(option, text):
    try:
        planned = plan(**{option: text})
    except PlanError:
        return
    assert planned.settings == plan().settings


def test_the_playbooks_own_variables_and_one_that_feeds_an_option_are_no_mistake():
    assert Options.read({"corepin_batch": "", "corepin_adopt": "", "adopt": True}) == Options(adopt=True)


def test_reserved_cores_are_spread_over_the_nodes():
    assert SERVER.topology.online - plan(reserved_cores=5).capacity.cpus == cpulist.parse("0-1,4,8,12,16-17,20,24,28")


def test_a_core_with_a_reserved_thread_is_not_counted_whole():
    planned = plan(reserved_cpus=0, count_hyperthreads=False)

    assert planned.settings["NUM_CPUS"] == 15
    assert "CPUs 16 are not counted" in planned.warnings[0]


@pytest.mark.parametrize(
    ("site", "options", "num_cpus", "whole_cores", "factor"),
    [
        (Site(128, 32), {}, 128, False, 4),
        (Site(30, 32), {}, 30, False, 1),
        (Site(16, 32), {}, 16, True, 1),
        (Site(16, 16, count_hyperthreads=False), {}, 16, True, 1),
        (Site(32, 16, count_hyperthreads=False), {}, 32, True, 2),
        (Site(128, 32), {"reserved_cores": 1}, 120, False, 4),
        (Site(16, 32), {"reserved_cores": 1}, 15, True, 1),
        (Site(20, 32), {"reserved_cores": 1}, 20, False, 1),
        (Site(16, 16, count_hyperthreads=False), {"oversubscription": 2}, 32, True, 2),
        (Site(16, 16, count_hyperthreads=False), {"count_hyperthreads": True}, 32, False, 1),
    ],
)
def test_unset_options_follow_the_site(site, options, num_cpus, whole_cores, factor):
    planned = plan(site=site, **options)

    assert (planned.capacity.num_cpus, planned.capacity.whole_cores, planned.capacity.factor) == (
        num_cpus,
        whole_cores,
        factor,
    )
    assert planned.settings.get("NUM_CPUS") == (num_cpus if options else None)


@pytest.mark.parametrize(
    ("types", "cpus"),
    [
        ([SlotType(1, 2, "cpus=4, memory=10%"), SlotType(2, 3, "auto")], [4, 4, 8, 8, 8]),
        ([SlotType(1, 2, "1/4"), SlotType(2, 1, "c=50% ram=auto")], [8, 8, 16]),
        ([SlotType(1, 1, "25%\nCpus = 2"), SlotType(2, 1, "100%", backfill=True)], [2, 32]),
    ],
)
def test_the_slots_that_a_sites_types_give(types, cpus):
    assert [slot.cpus for slot in slots.built_from(types, 32)] == cpus


def test_a_num_cpus_that_the_kept_slots_do_not_fit_is_refused():
    with pytest.raises(PlanError, match="need 32 CPUs and NUM_CPUS would be 30"):
        plan(site=Site(slot_types=(SlotType(1, 4, "cpus=8"),)), reserved_cores=1)


def test_a_layout_replaces_the_sites_slot_types():
    settings = plan(site=Site(slot_types=(SlotType(7, 4, "cpus=8"),)), slots="partitionable").settings

    assert (settings["NUM_SLOTS_TYPE_7"], settings["NUM_SLOTS_TYPE_1"], settings["SLOT_TYPE_1"]) == (0, 1, "100%")


@pytest.mark.parametrize(("layout", "groups"), [("per_numa", "numa_domains"), ("per_socket", "sockets")])
def test_a_slot_for_each_domain(layout, groups):
    planned = plan(slots=layout, affinity="static", reserved_cpus=0, oversubscription=2)
    domains = [domain - {0} for domain in getattr(SERVER.topology, groups)]

    assert lists(planned) == domains
    assert [slot.cpus for slot in planned.slots] == [2 * len(domain) for domain in domains]
    assert "-" not in planned.settings["SLOT1_CPU_AFFINITY"]


def test_more_nodes_than_htcondor_has_slot_types():
    assert plan(Machine(sockets=2, nodes=8, cores=8), slots="per_numa").settings["MAX_SLOT_TYPES"] == 17


@pytest.mark.parametrize("machine", [*BUILT.values(), *CAPTURES.values()], ids=lambda machine: machine.name)
def test_static_slots_load_every_cpu_evenly(machine):
    planned = plan(machine, slots="static", affinity="static", oversubscription=2)
    ordinary = [cpus for cpus, slot in zip(lists(planned), planned.slots) if not slot.backfill]

    assert Counter(cpu for cpus in ordinary for cpu in cpus) == dict.fromkeys(planned.capacity.cpus, 2)


@pytest.mark.parametrize(
    ("machine", "options", "warning"),
    [
        (SERVER, {"affinity": "native", "cpu_quota": True}, "cpu_quota: no effect"),
        (SERVER, {"affinity": "native", "push_counts": True}, "push_counts: no effect"),
        (SERVER, {"affinity": "none", "reserved_cpus": 0}, "nothing keeps jobs off"),
        (SERVER, {"affinity": "static"}, "share its CPUs"),
        (Machine(siblings="adjacent"), {"affinity": "native", "count_hyperthreads": False}, "leaves cores"),
        (Machine(memory_mb=1024), {"oversubscription": 4, "lend_cpus": "local"}, "fill only 8 of the 32"),
    ],
)
def test_warnings(machine, options, warning):
    assert [warning in text for text in plan(machine, **options).warnings] == [True]


def test_a_node_with_chroots_is_refused_the_wrapper_and_nothing_else():
    site = Site(chroots=True)
    with pytest.raises(PlanError, match=r"NAMED_CHROOT.*; choose native or static"):
        plan(site=site)

    assert plan(site=site, affinity="native").warnings == []
    assert plan(site=site, state="absent").settings == {}


def test_without_delayed_chirp_only_the_history_suffers():
    (warning,) = plan(site=Site(delayed_chirp=False)).warnings

    assert warning.endswith("the history of a job will lack its placement")


def test_stored_formats_open_again():
    policy = Policy(excluded_cpus=[0], exempt_users=['a"b'])
    assert Policy.loads(policy.dumps()) == policy
    assert Policy.loads('{"format": 1, "oversubscription": 4, "added_later": 1}') == Policy(oversubscription=4)
    assert config_file.record_in(config_file.render({"A": 1}, {"cpus": "0-3"})) == {"format": 1, "cpus": "0-3"}


def test_a_slot_for_each_numa_node_comes_with_the_size_of_the_largest_job():
    (note,) = planner.plan(Machine(sockets=4).topology, Options(slots="per_numa"), Site(memory_mb=65536)).warnings

    assert "or 16384 MB will start on this node" in note


def test_isolated_cpus_are_named():
    topology = replace(Machine().topology, isolated=frozenset([2, 3]))

    assert "CPUs 2-3 are isolated by the kernel's isolcpus" in planner.plan(topology, Options()).warnings[0]
