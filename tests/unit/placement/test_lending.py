"""Which CPUs are lent to whom, for a given demand."""

import random
from collections import Counter

import pytest

from plugins.module_utils.cpulist import parse, render
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.lending.budget import Demand
from plugins.module_utils.placement.lending.loans import lend
from plugins.module_utils.placement.preferences import Preferences
from plugins.module_utils.placement.request import Request
from tests.machines import BUILT, Machine

TOPOLOGY = Machine(sockets=2, cores=4, threads=2, siblings="adjacent").topology  # node 0 is CPUs 0-7


def loans(jobs, anywhere=False, **options):
    """`jobs` has the demand of each job, which is named by its CPUs and, after a slash, anything."""
    allocator = CpuAllocator(TOPOLOGY, TOPOLOGY.online, **options)
    for job in jobs:
        allocator.hold(job, parse(job.partition("/")[0]))
    demands = {
        job: each if isinstance(each, Demand) else Demand(each) for job, each in jobs.items() if each is not None
    }
    return {job: render(cpus) for job, cpus in lend(allocator, demands, anywhere).items()}


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        ({"0": 1.0}, {}),
        ({"0": 2.0}, {"0": "2"}),  # an idle core before its own sibling
        ({"0": 3.0}, {"0": "2,4"}),  # one thread of each core at first
        ({"0": 2.0, "2-6": 0.0}, {"0": "7"}),  # an unclaimed CPU before a sleeping job's
        ({"0": 2.0, "1": 0.0, "2-5": 4.0, "6-7": 0.0}, {"0": "6"}),  # a sleeping core before half of a busy one
        ({"0": 2.0, "1-7": 3.5}, {"0": "1-2"}),  # each has half of its time left
        ({"0": 2.0, "1-7": 7.0}, {}),
        ({"0": 99.0}, {"0": "1-7"}),
        ({"0": 2.0, "1": 2.0}, {"0": "2", "1": "4"}),
        ({"0": 2.0, "1-7": None}, {}),  # nothing is known of that job yet
        ({"0": 2.0, "1-7": Demand(0, may_lend=False)}, {}),
        ({"0": Demand(2, may_borrow=False)}, {}),
        ({"0": Demand(3, within=lambda: parse("0,7"))}, {"0": "7"}),
        ({"0": Demand(2, borrowed=parse("5,7"))}, {"0": "5"}),  # it keeps what it needs of its loan
    ],
)
def test_local_loans(jobs, expected):
    assert loans(jobs) == expected


def test_anywhere_takes_the_jobs_own_node_first():
    assert loans({"0": 3.0, "1-6": 6.0}, anywhere=True) == {"0": "7-8"}


def test_of_two_busy_jobs_on_one_cpu_one_borrows():
    assert loans({"0/a": 1.0, "0/b": 1.0, "0/c": 0.0}, oversubscription=4) == {"0/a": "2"}


def test_the_neighbour_of_a_job_that_may_not_borrow_borrows_instead():
    assert loans({"0/a": Demand(1, may_borrow=False), "0/b": 0.9}, oversubscription=2) == {"0/b": "2"}


def test_where_jobs_get_whole_cores_a_core_with_one_busy_thread_is_not_lent():
    assert loans({"0": 4.0, "2": 1.0, "4": 0.0, "6": 1.0}, whole_cores=True) == {"0": "4-5"}


@pytest.mark.parametrize("machine", BUILT.values(), ids=BUILT)
@pytest.mark.parametrize("oversubscription", [1, 4])
@pytest.mark.parametrize("anywhere", [False, True])
def test_on_any_machine_time_is_lent_only_where_it_is_spare_and_none_is_left_idle(machine, oversubscription, anywhere):
    topology, chance = machine.topology, random.Random(1)
    allocator, wanted, load = CpuAllocator(topology, topology.allowed, oversubscription), {}, Counter()
    while allocator.free_shares:
        job, size = len(wanted), min(chance.choice([1, 1, 2, 4, 8]), allocator.free_shares)
        allocator.hold(job, allocator.place(Request(size)))
        wanted[job] = size * chance.choice([0.0, 0.1, 0.5, 3.0]) / oversubscription
        for cpu in allocator.held(job):
            load[cpu] += wanted[job] / size
    lent = lend(allocator, {job: Demand(cpus) for job, cpus in wanted.items()}, anywhere)

    nodes = {job: allocator.layout.nodes_of(allocator.held(job)) for job in wanted}
    for job, cpus in lent.items():
        assert max(load[cpu] for cpu in cpus) < 1 < max(load[cpu] for cpu in allocator.held(job))
        assert anywhere or allocator.layout.nodes_of(cpus) <= nodes[job]
    starving = [job for job in wanted if wanted[job] > len({*allocator.held(job), *lent.get(job, ())})]
    unused = {cpu for cpu in allocator.load if not load[cpu]}.difference(*lent.values())
    assert not [job for job in starving if unused and (anywhere or nodes[job] & allocator.layout.nodes_of(unused))]


def spills(jobs, anywhere=True, topology=TOPOLOGY, own=""):
    """Each job is named by its home and, after a slash, anything. It was promised two CPUs."""
    allocator = CpuAllocator(topology, topology.online)
    allocator.hold("own", parse(own))
    for job in jobs:
        allocator.hold_home(job, parse(job.partition("/")[0]), 2)
    demands = {
        job: each if isinstance(each, Demand) else Demand(each) for job, each in jobs.items() if each is not None
    }
    return {job: render(cpus) for job, cpus in lend(allocator, demands, anywhere).items()}


@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        ({"0-7/a": 2, "0-7/b": 2}, {}),  # no more threads than cores
        ({"0-7/a": 2, "0-7/b": 3}, {"0-7/b": "8-15"}),  # the busiest, and no more than need be
        ({"0-7/a": 3, "0-7/b": 2.5, "0-7/c": 2}, {"0-7/a": "8-15", "0-7/b": "8-15"}),
        ({"0-7/a": 3, "0-7/b": 2.5, "0-7/c": 2, "8-15": 2}, {"0-7/a": "8-15"}),  # one fills the idle cores
        ({"0-7/a": 6, "8-15": 4}, {}),  # no core is idle
        ({"0-7/a": 6, "0-7/b": 3, "8-15": 4}, {"0-7/a": "8-15"}),  # but a thread is
        ({"0-7/a": 5, "0-15": 3}, {"0-7/a": "8-15"}),
        ({"0-7/a": 4, "0-15": 3}, {}),  # the wide job keeps to the other node by itself
        ({"0-7/a": 3, "0-7/b": None}, {"0-7/a": "8-15"}),  # a new job is taken to be busy
        ({"0-7/a": 2, "0-7/b": Demand(3, may_borrow=False)}, {"0-7/a": "8-15"}),
        ({"0-7/a": 2, "0-7/b": Demand(3, within=lambda: parse("0-7"))}, {"0-7/a": "8-15"}),
        ({"0-7/a": Demand(2.5, borrowed=parse("8-15")), "0-7/b": 3}, {"0-7/a": "8-15"}),  # they do not take turns
    ],
)
def test_which_jobs_spill(jobs, expected):
    assert spills(jobs) == expected


def test_jobs_leave_their_numa_node_only_under_anywhere_and_spill_never_onto_the_own_cpus_of_another():
    assert spills({"0-7": 6}, anywhere=False) == {}
    assert spills({"0-7": 6}, own="8-9") == {"0-7": "10-15"}


def test_the_cpus_of_a_home_are_not_lent_to_a_job_with_its_own():
    allocator = CpuAllocator(TOPOLOGY, TOPOLOGY.online)
    allocator.hold("own", [0])
    allocator.hold_home("home", parse("0-7"), 4)
    assert lend(allocator, {"own": Demand(2), "home": Demand(1)}, anywhere=True) == {"own": {8}}


CHIPLETS = Machine(sockets=2, l3s=2, cores=4, siblings="adjacent").topology  # caches 0-3, 4-7, 8-11 and 12-15


@pytest.mark.parametrize(
    ("jobs", "local", "anywhere"),
    [
        ({"0-3": 2}, {}, {}),
        ({"0-3/a": 2, "0-3/b": 1}, {"0-3/a": "4-7"}, {"0-3/a": "4-15"}),
        ({"0-3/a": 2, "0-3/b": 1, "4-7": 2}, {}, {"0-3/a": "4-15"}),  # No core of its NUMA node is idle.
        ({"0-3/a": 2, "0-3/b": 1, "0-7": 2}, {}, {"0-3/a": "4-15"}),  # A job with a wider home fills them.
    ],
)
def test_a_job_spills_from_its_cache_over_its_numa_node_or_over_the_machine(jobs, local, anywhere):
    assert (spills(jobs, False, CHIPLETS), spills(jobs, True, CHIPLETS)) == (local, anywhere)


@pytest.mark.parametrize(
    ("lend_cpus", "with_a_gpu", "without"),
    [("none", False, False), ("gpu_jobs", True, False), ("local", True, True), ("anywhere", True, True)],
)
def test_who_borrows(lend_cpus, with_a_gpu, without):
    assert Preferences.of("balance", has_gpus=True).borrows_under(lend_cpus) == with_a_gpu
    assert Preferences.of("balance").borrows_under(lend_cpus) == without
    assert not Preferences.of("balance", "fixed", has_gpus=True).borrows_under(lend_cpus)
