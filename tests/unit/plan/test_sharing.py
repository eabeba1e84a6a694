"""Decimal oversubscription and shared cores, from the options to the CPUs that jobs get."""

from collections import Counter
from dataclasses import asdict

import pytest

from plugins.module_utils.plan import planner
from plugins.module_utils.plan.errors import PlanError
from plugins.module_utils.plan.options import Options
from plugins.module_utils.plan.site import Site, SlotType
from tests.simulated_node import MACHINE

TOPOLOGY = MACHINE.topology
SHARED = {"oversubscription": 4, "shared_cores": 1}


def plan(site=None, **options):
    return planner.plan(TOPOLOGY, Options.read(options), site)


@pytest.fixture
def node_with(simulate):
    def make(**options):
        planned = plan(**options)
        policy = asdict(planner.policy(TOPOLOGY, Options.read(options), planned.capacity, planned.slots))
        del policy["execute_dirs"]
        return simulate(**policy), planned

    return make


@pytest.mark.parametrize("factor", [1.1, 1.25, 1.5, 2.5, 3.99])
@pytest.mark.parametrize("size", [1, 2, 3, 8])
@pytest.mark.parametrize("options", [{}, {"count_hyperthreads": False}, {"slots": "per_numa"}, {"make_room": True}])
def test_with_a_decimal_a_full_node_uses_every_cpu_and_overloads_none(node_with, factor, size, options):
    node, planned = node_with(oversubscription=factor, **options)
    jobs = [
        node.start(min(size, slot.cpus - taken), slot=f"slot{number}")
        for number, slot in enumerate(planned.slots, 1)
        for taken in range(0, slot.cpus, size)
    ]
    allocator = node.registry.allocator

    assert frozenset().union(*map(node.cpus, jobs)) == TOPOLOGY.online
    assert allocator.load == allocator.size
    assert set(allocator.load.values()) <= {int(factor), int(factor) + 1}


def test_one_shared_core_at_four_gives_14_ordinary_slot_cpus_and_8_shared_ones(node_with):
    node, planned = node_with(**SHARED)
    assert ([slot.cpus for slot in planned.slots], planned.settings["NUM_CPUS"]) == ([14, 8], 22)
    assert [planned.settings[name] for name in ("CpuSharedSlot", "CpuSlotsPerCore", "CpuMaxJobCores")] == [2, 2, 7]

    shared = [node.start(slot="slot2", ad='CpuPlacement = "shared"\n') for _ in range(8)]
    ordinary = [node.start(size) for size in (8, 4, 2)]
    assert Counter(cpu for job in shared for cpu in node.cpus(job)) == {14: 4, 15: 4}
    assert sorted(cpu for job in ordinary for cpu in node.cpus(job)) == list(range(14))


def test_shared_cores_come_out_of_a_numa_nodes_slot():
    assert [slot.cpus for slot in plan(**SHARED, slots="per_numa").slots] == [8, 6, 8]


def test_the_shared_slot_takes_over_the_policy_of_the_sites_slot_type():
    site = Site(slot_types=(SlotType(3, 1, "100%", partitionable=True),), spellings=("SLOT_TYPE_3_START",))

    assert plan(site, **SHARED).settings["SLOT_TYPE_4_START"] == "$(SLOT_TYPE_3_START)"


@pytest.mark.parametrize(
    ("site", "options", "message"),
    [
        (None, {"shared_cores": 1}, "set oversubscription too"),
        (None, {**SHARED, "shared_cores": 8}, "leave one of the 8 whole cores"),
        (None, {**SHARED, "slots": "static"}, "needs partitionable slots"),
        (None, {**SHARED, "cpu_count": "detected"}, "choose measured"),
        (Site(slot_types=(SlotType(1, 2, "50%", True),)), SHARED, "slot types of its own"),
        (None, {"lend_cpus": "local", "cpu_quota": True}, "choose one of the two"),
        (None, {"lend_cpus": True}, "choose one of gpu_jobs, none, local, anywhere"),
        (None, {"oversubscription": 0.25}, "a quarter of a CPU for each job is 4"),
        (None, {"oversubscription": "25%"}, "a quarter of a CPU for each job is 4"),
    ],
)
def test_refusals(site, options, message):
    with pytest.raises(PlanError, match=message):
        plan(site, **options)


@pytest.mark.parametrize(
    ("options", "is_advised"),
    [
        ({}, False),
        ({"oversubscription": 1.5}, True),
        (SHARED, True),
        ({"oversubscription": 4, "lend_cpus": "Local"}, False),
        ({"oversubscription": 4, "cpu_quota": True}, False),
        ({"oversubscription": 4, "affinity": "native"}, False),
    ],
)
def test_oversubscription_without_lending_or_a_quota_draws_advice(options, is_advised):
    assert any("set execute_node_lend_cpus" in warning for warning in plan(**options).warnings) == is_advised


@pytest.mark.parametrize("option", [{"cpu_quota": True}, {"memory_binding": "bind"}])
def test_the_plan_says_what_has_no_effect_without_cpusets(option):
    (warning,) = plan(Site(why_no_cpusets="the node uses cgroup v1"), **option).warnings

    assert warning.startswith(f"execute_node_{next(iter(option))}: no effect on this node")
    assert plan(**option).warnings == []


def test_loans_and_moves_need_no_cpusets():
    assert plan(Site(why_no_cpusets="the node uses cgroup v1"), lend_cpus="local", make_room=True).warnings == []


@pytest.mark.parametrize("option", [{"lend_cpus": "local"}, {"make_room": True}, {"fill": "pack"}])
def test_the_plan_says_what_has_no_effect_where_jobs_share_numa_nodes(option):
    (warning,) = plan(confine="NUMA node", **option).warnings

    assert warning.startswith(f"execute_node_{next(iter(option))}: no effect with confine numa_node")


def test_the_plan_says_that_a_policy_on_usage_limits_loans():
    assert "acts on CpusUsage" in plan(Site(polices_usage=True), lend_cpus="local").warnings[0]


@pytest.mark.parametrize(
    ("given", "lending", "makes_room"),
    [
        ({}, "gpu_jobs", True),
        ({"cpu_quota": True}, "none", True),
        ({"lend_cpus": "none", "make_room": False}, "none", False),
        ({"confine": "numa_node"}, "gpu_jobs", True),
        ({"confine": "l3_cache", "lend_cpus": "local"}, "local", True),
        ({"affinity": "none", "lend_cpus": "none", "make_room": False}, "none", False),
        ({"affinity": "native"}, "gpu_jobs", True),
    ],
)
def test_moves_and_loans_for_gpu_jobs_are_on_and_give_way_without_a_word(given, lending, makes_room):
    options, topology = Options.read(given), TOPOLOGY
    plan = planner.plan(topology, options, Site(polices_usage="lend_cpus" not in given))
    policy = planner.policy(topology, options, plan.capacity, plan.slots)

    assert (policy.lend_cpus, policy.make_room, plan.warnings) == (lending, makes_room, [])
