"""One CPU on each core, homes, and memory, on named machines. CPUs n and n + cores share a core."""

from dataclasses import replace

import pytest

from plugins.module_utils.cpulist import parse, render
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.preferences import Preferences
from plugins.module_utils.placement.request import Request
from plugins.module_utils.placement.threads import thread_count
from tests.machines import Machine

DESKTOP = Machine(cores=4).topology
TWO = Machine(sockets=2, cores=4, memory_mb=100).topology  # nodes 0-3,8-11 and 4-7,12-15
FLAT = Machine(sockets=2, cores=8, threads=1, memory_mb=100).topology  # nodes 0-7 and 8-15
WIDE = Machine(sockets=2, cores=16, threads=1).topology  # nodes 0-15 and 16-31
FOUR = Machine(sockets=2, nodes=2, cores=8, threads=1, memory_mb=100).topology  # nodes of 4, two on each socket
CHIPLETS = Machine(l3s=4, cores=8).topology  # L3 domains 0-1,8-9 and so on
HYBRID = Machine(cores=4, efficient_cores=8, siblings="adjacent").topology  # 0-7 on four fast cores; 8-15
XEON = Machine(sockets=2, cores=20, memory_mb=96_000).topology


def table(names, cases):
    return pytest.mark.parametrize(names, cases.values(), ids=cases.keys())


def allocator_of(topology, jobs="", **options):
    """Each job is named by its CPUs."""
    allocator = CpuAllocator(topology, topology.allowed, **options)
    for job in jobs.split():
        allocator.hold(job, parse(job))
    return allocator


def start(allocator, way, shares, **wishes):
    """The CPUs of a new job, which is booked."""
    request, job = Request(shares, balance=way == "balance", **wishes), object()
    if way == "home":
        allocator.hold_home(job, cpus := allocator.home_for(request), shares, request.memory_mb)
        return cpus
    allocator.hold(job, allocator.place(request), request.memory_mb)
    return allocator.cpus_of(allocator.held(job))


@table(
    "topology, jobs, shares, expected",
    {
        "a core for each CPU": (TWO, "", 4, "0-3"),
        "one node before more cores": (TWO, "", 6, "0-3,8-9"),
        "the emptiest node": (FLAT, "0-1", 2, "8-9"),
        "idle cores before the emptiest node": (TWO, "0 1 2 4 5 12 13", 2, "6-7"),
        "an idle core before a neighbour's": (DESKTOP, "0-1", 3, "2-4"),
        "a neighbour's core before two threads of its own": (DESKTOP, "0-1", 4, "2-5"),
        "more cores before more idle ones": (TWO, "0-1,8-9 4-7", 4, "12-15"),
        "idle cores before one L3": (CHIPLETS, "", 4, "0-3"),
        "the tightest L3 that holds it": (CHIPLETS, "0-1 2-3 6", 1, "7"),
        "the roomiest L3, and then the tightest": (CHIPLETS, "0 2,10 3,11 6-7", 3, "1,4-5"),
        "fast cores first": (HYBRID, "", 3, "0,2,4"),
        "slow cores before two kinds": (HYBRID, "", 8, "8-15"),
        "two nodes of one socket": (FOUR, "0 8", 6, "1-2,4-7"),
        "a narrow job leaves room for the usual one": (FLAT, "0-3 8-12", 1, "13"),
        "the fullest node of a nearly full machine": (WIDE, " ".join(map(str, parse("0-11,16-29"))), 2, "30-31"),
        "a split job fills the roomier node": (WIDE, "0-13 16-27", 5, "14,28-31"),
    },
)
def test_balance(topology, jobs, shares, expected):
    assert render(start(allocator_of(topology, jobs), "balance", shares)) == expected


def test_balance_fills_whole_units_where_they_hold_several_shares():
    allocator = allocator_of(DESKTOP, "0", oversubscription=4)
    assert allocator.place(Request(8, balance=True)) == (1, 1, 1, 1, 2, 2, 2, 2)


@pytest.mark.parametrize(
    "wishes, expected",
    [
        ({"max_sockets": 1}, "0-1,8-9"),
        ({"spread": True}, "0-1,4-5"),
        ({"near": parse("4-7,12-15")}, "4-7"),
        ({"within": parse("4-6,12-14")}, "4-6,12"),
    ],
)
def test_balance_beside_other_wishes(wishes, expected):
    assert render(start(allocator_of(TWO), "balance", 4, **wishes)) == expected


def test_who_is_balanced():
    assert [each for each in ("", "compact", "fixed", "spread") if Preferences.of("balance", each).is_balanced] == [
        "",
        "spread",
    ]
    assert not Preferences.of("pack").is_balanced


every_way = pytest.mark.parametrize("way", ["balance", "pack", "home"])


@every_way
def test_jobs_go_where_their_memory_fits(way):
    allocator = allocator_of(XEON)
    for _ in range(4):
        start(allocator, way, 8, memory_mb=40_000)
    assert allocator.promised_mb == {0: 80_000, 1: 80_000}


@every_way
def test_memory_comes_before_free_cpus_and_where_it_fits_nowhere_most_of_it_does(way):
    allocator = allocator_of(FLAT)
    allocator.hold("small", [0], 90)
    allocator.hold("large", range(8, 12), 40)
    assert FLAT.nodes_of(start(allocator, way, 1, memory_mb=20)) == [1]
    assert FLAT.nodes_of(start(allocator, way, 1, memory_mb=50)) == [1]


@every_way
def test_only_a_job_that_no_node_is_large_enough_for_gets_more(way):
    allocator = allocator_of(XEON)
    assert XEON.nodes_of(start(allocator, way, 8, memory_mb=150_000)) == [0, 1]
    assert allocator.promised_mb == {0: 75_000, 1: 75_000}
    assert len(XEON.nodes_of(start(allocator, way, 8, memory_mb=96_000))) == 1


@every_way
def test_huge_pages_are_not_free_memory(way):
    topology = replace(FLAT, huge_pages_mb={0: 60})
    assert topology.nodes_of(start(allocator_of(topology), way, 2, memory_mb=60)) == [1]


@every_way
def test_nodes_without_memory_add_none(way):
    topology = replace(FOUR, memory_mb={0: 100, 1: 0, 2: 100, 3: 0})
    assert topology.nodes_of(start(allocator_of(topology), way, 4, memory_mb=999)) == [0, 2]


@every_way
def test_memory_widens_a_job_neither_beyond_its_mask_nor_where_the_sizes_are_unknown(way):
    assert start(allocator_of(FLAT), way, 2, memory_mb=150, within=parse("8-11")) <= parse("8-11")
    assert FLAT.nodes_of(start(allocator_of(replace(FLAT, memory_mb={})), way, 2, memory_mb=150)) == [0]


@pytest.mark.parametrize(
    "shares, memory_mb, nodes, widens", [(4, 100, 1, False), (4, 101, 2, True), (5, 101, 2, False), (2, 999, 4, True)]
)
def test_what_a_job_needs(shares, memory_mb, nodes, widens):
    need = allocator_of(FOUR, "0-14").need(Request(shares, memory_mb=memory_mb))
    assert (need.nodes, need.memory_widens) == (nodes, widens)


@table(
    "jobs, shares, wishes, expected",
    {
        "the least promised": ("0 4 12", 2, {}, "8-11"),
        "one node, though none has room": ("0-2 4-6 8-9 12-14", 4, {}, "8-11"),
        "two nodes of one socket among equals": ("0", 5, {}, "8-15"),
        "the least promised before one socket": ("0 8", 5, {}, "4-7,12-15"),
        "one socket if it asks": ("0 8-9", 5, {"max_sockets": 1}, "0-7"),
        "its GPU's node": ("4-6", 2, {"near": parse("4-7")}, "4-7"),
        "its GPU's socket": ("0-7", 5, {"near": parse("4-7")}, "0-7"),
        "a spread job": ("", 2, {"spread": True}, "0-15"),
        "what its mask holds of the nodes": ("", 3, {"within": parse("0-1,5-7")}, "5-7"),
        "more than the machine has": ("", 99, {}, "0-15"),
    },
)
def test_homes(jobs, shares, wishes, expected):
    assert render(start(allocator_of(FOUR, jobs), "home", shares, **wishes)) == expected


def test_a_home_may_be_promised_more_than_it_has_and_overloads_nobody():
    allocator = allocator_of(FLAT, "0")
    assert [render(start(allocator, "home", 5)) for _ in range(3)] == ["8-15", "0-7", "8-15"]
    assert (allocator.free_shares, allocator.overloaded([0])) == (0, False)


@pytest.mark.parametrize("way", ["balance", "pack"])
def test_after_a_change_of_way_new_jobs_avoid_the_homes_that_are_full(way):
    allocator = allocator_of(FLAT)
    allocator.hold_home("old", parse("0-7"), 7)
    assert render(start(allocator, way, 2)) == "8-9"


def test_a_job_leaves_no_promise_behind_and_a_copy_is_separate():
    allocator = allocator_of(FLAT)
    allocator.hold_home("a", parse("0-15"), 3, 151)
    assert allocator.without(["a"]).promised_mb == {0: 0, 1: 0}
    assert (allocator.promised_mb, allocator.free_shares) == ({0: 75, 1: 76}, 13)
    allocator.hold("a", [0, 1, 2, 8], 40)
    assert (allocator.promised_mb, allocator.free_shares) == ({0: 30, 1: 10}, 12)
    allocator.release("a")
    assert (allocator.promised_mb, allocator.free_shares) == ({0: 0, 1: 0}, 16)


@pytest.mark.parametrize(
    "options, shares, threads",
    [({}, 1, 1), ({}, 6, 3), ({}, 7, 3), ({}, 8, 4), ({"whole_cores": True}, 8, 8), ({"oversubscription": 2}, 8, 2)],
)
def test_the_thread_count_is_the_same_in_every_way(options, shares, threads):
    allocator = allocator_of(XEON, "0-9", **options)
    packed, balanced = Request(shares), Request(shares, memory_mb=150_000, balance=True)
    assert thread_count(allocator, packed, allocator.place(packed)) == threads
    assert thread_count(allocator, balanced, allocator.place(balanced)) == threads
    assert thread_count(allocator, packed) == threads


def test_a_job_that_asks_for_sockets_is_told_the_cores_that_it_got():
    allocator, request = allocator_of(TWO, "0-1 4-6"), Request(8, max_sockets=1, balance=True)
    assert thread_count(allocator, request, allocator.place(request)) == 2
