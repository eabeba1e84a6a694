"""Placement on named machines. Unless a machine says otherwise, CPUs n and n + cores share a core."""

from dataclasses import replace

import pytest

from plugins.module_utils.cpulist import parse, render
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.request import Request
from tests.machines import Machine

DESKTOP = Machine(cores=4).topology
TWO_SOCKETS = Machine(sockets=2, cores=4).topology  # nodes 0-3,8-11 and 4-7,12-15
FOUR_SOCKETS = Machine(sockets=4, cores=2).topology  # nodes 0-1,8-9 and so on
FLAT = Machine(sockets=2, cores=8, threads=1).topology  # nodes 0-7 and 8-15
SUB_NUMA = Machine(sockets=2, nodes=2, cores=8, threads=1).topology  # nodes of 4; an L3 for each socket
CHIPLETS = Machine(l3s=4, cores=8).topology  # L3 domains 0-1,8-9 and so on
HYBRID = Machine(cores=4, efficient_cores=8, siblings="adjacent").topology  # 0-7 on four fast cores; 8-15
POWER = Machine(cores=3, threads=4, siblings="adjacent").topology
STRAYS = replace(FLAT, nodes={1: parse("8-15")})
CORE_OVER_TWO_NODES = replace(DESKTOP, nodes={0: parse("0-3"), 1: parse("4-7")})


def allocator_of(topology, busy="", cpus=None, **options):
    """An allocator in which another job fills the `busy` CPUs."""
    allocator = CpuAllocator(topology, topology.allowed if cpus is None else parse(cpus), **options)
    allocator.hold("other", tuple(parse(busy)) * allocator.largest_unit)
    return allocator


def placed(allocator, shares, **request):
    result = allocator.place(Request(shares, **request))
    assert len(result) == shares
    return render(allocator.cpus_of(result))


def table(names, cases):
    return pytest.mark.parametrize(names, cases.values(), ids=cases.keys())


@table(
    "topology, busy, shares, expected",
    {
        "both threads of a core": (TWO_SOCKETS, "", 2, "0,8"),
        "the node that holds it": (FLAT, "0-5", 4, "8-11"),
        "the tightest node that holds it": (FLAT, "8-11", 4, "12-15"),
        "the socket that is already in use": (SUB_NUMA, "8-11", 4, "12-15"),
        "one node before whole cores": (TWO_SOCKETS, "0-6,12-14", 4, "8-11"),
        "one node before one L3": (SUB_NUMA, "0-1,4-5,8-11", 4, "12-15"),
        "two nodes of one socket": (SUB_NUMA, "0-3,8,12", 6, "9-11,13-15"),
        "two nodes before one socket": (
            Machine(sockets=2, nodes=3, cores=9, threads=1).topology,
            "0,3,6,12-17",
            5,
            "1-2,9-11",
        ),
        "one L3": (CHIPLETS, "0,8", 4, "2-3,10-11"),
        "the tightest L3": (CHIPLETS, "4,12", 2, "5,13"),
        "one L3 before whole cores": (CHIPLETS, "0,8,2,10,4,12,6", 3, "7,14-15"),
        "whole cores before best fit": (TWO_SOCKETS, "0-3", 2, "4,12"),
        "the odd thread has a core to itself": (DESKTOP, "0-1", 3, "2-3,6"),
        "the odd thread shares when it must": (DESKTOP, "0-2", 3, "3-4,7"),
        "fewest cores among shared ones": (POWER, "0-2,4,8-10", 2, "5-6"),
        "one CPU on a quiet machine": (DESKTOP, "0", 1, "1"),
        "one CPU once half the cores are busy": (DESKTOP, "0-1", 1, "4"),
        "one CPU leaves a tight node for an idle core": (FOUR_SOCKETS, "0-1", 1, "2"),
        "fast cores first": (HYBRID, "", 4, "0-3"),
        "one kind before fast cores": (HYBRID, "0-3", 6, "8-13"),
        "both kinds when neither holds it": (HYBRID, "", 10, "0-9"),
        "a slow core of its own before half a fast one": (HYBRID, "0,2,4,8-11", 1, "12"),
        "CPUs in no node are a domain": (STRAYS, "8-13", 4, "0-3"),
        "a core over two nodes": (CORE_OVER_TWO_NODES, "", 4, "0-3"),
        "an offline sibling": (Machine(cores=4, offline="4").topology, "", 2, "1,5"),
        "the whole machine": (TWO_SOCKETS, "", 16, "0-15"),
    },
)
def test_compact(topology, busy, shares, expected):
    assert placed(allocator_of(topology, busy), shares) == expected


@table(
    "held, shares, expected",
    {
        "fewest CPUs": ((), 4, (0, 0, 0, 0)),
        "both threads of a core": ((), 6, (0, 0, 0, 0, 4, 4)),
        "an idle core on a quiet machine": ((0,), 1, (1,)),
        "an idle thread before a shared one": ((0, 1, 2, 3, 4, 5, 6), 1, (7,)),
        "the tightest CPU once none is idle": ((*range(8), 2, 5, 5), 2, (2, 2)),
        "fewest CPUs once none is idle": ((*range(8), *range(6)), 6, (6, 6, 6, 7, 7, 7)),
    },
)
def test_oversubscribed(held, shares, expected):
    allocator = allocator_of(DESKTOP, oversubscription=4)
    allocator.hold("other", held)
    assert allocator.place(Request(shares)) == expected


def test_idle_units_outrank_one_l3():
    allocator = allocator_of(CHIPLETS, oversubscription=2)
    allocator.hold("other", CHIPLETS.online - {0, 7})
    assert allocator.place(Request(4)) == (0, 0, 7, 7)


@table(
    "mask, busy, shares, expected",
    {
        "inside the mask": ("21,22,26", "", 2, "21-22"),
        "its free part": ("21,22,26", "21", 2, "22,26"),
        "even if it is full": ("21,22,26", "21-22", 3, "21-22,26"),
        "even if it is too small": ("21,22,26", "", 5, "21-22,26"),
        "a mask with no job CPU is ignored": ("40-47", "", 2, "0-1"),
    },
)
def test_inherited_mask(mask, busy, shares, expected):
    allocator = allocator_of(Machine(sockets=2, cores=16, threads=1).topology, busy)
    assert placed(allocator, shares, within=parse(mask)) == expected


@pytest.mark.parametrize("mask, expected", [("1-2,6", "2,6"), ("2-3", "2,6")])
def test_whole_cores_in_a_mask_come_before_parts_of_cores(mask, expected):
    assert placed(allocator_of(DESKTOP, whole_cores=True), 1, within=parse(mask)) == expected


@table(
    "topology, busy, near, shares, expected",
    {
        "outranks best fit": (FLAT, "0-3", "8-15", 4, "8-11"),
        "outranks whole cores": (TWO_SOCKETS, "4-7", "4-7,12-15", 2, "12-13"),
        "yields to fewest nodes": (FLAT, "8-13", "8-15", 4, "0-3"),
        "part of a node": (CHIPLETS, "", "4-5,12-13", 2, "4,12"),
        "all that is near, then the rest": (FLAT, "", "8-15", 10, "0-1,8-15"),
        "the same socket when the node is full": (SUB_NUMA, "0-1,8-11", "8-11", 2, "12-13"),
        "CPUs that do not exist": (FLAT, "", "99", 2, "0-1"),
    },
)
def test_near(topology, busy, near, shares, expected):
    assert placed(allocator_of(topology, busy), shares, near=parse(near)) == expected


@table(
    "busy, shares, per_node",
    {
        "evenly": ("", 8, [2, 2, 2, 2]),
        "with a remainder": ("", 6, [2, 2, 1, 1]),
        "fewer shares than nodes": ("0", 2, [0, 1, 1, 0]),
        "as far as each node's room goes": ("0-2,4-7", 7, [1, 0, 3, 3]),
    },
)
def test_spread(busy, shares, per_node):
    cpus = parse(placed(allocator_of(SUB_NUMA, busy), shares, spread=True))
    assert [len(cpus & node) for node in SUB_NUMA.numa_domains] == per_node


@table(
    "busy, shares, max_sockets, expected, cores",
    {
        "whole sockets": ("0", 8, 2, "2-5,10-13", 4),
        "no more sockets than it needs": ("", 4, 2, "0-1,8-9", 2),
        "more sockets allowed than there are": ("", 16, 8, "0-15", 8),
        "whole cores before one node": ("0,2,4-7", 4, 2, "1,3,9,11", 2),
        "the wrong shape": ("0,2,4,6,8,10,12,14", 4, 1, "1,3,9,11", 1),
        "no idle core": ("0-7", 2, 1, "8-9", 0),
    },
)
def test_max_sockets(busy, shares, max_sockets, expected, cores):
    allocator = allocator_of(FOUR_SOCKETS, busy)
    assert placed(allocator, shares, max_sockets=max_sockets) == expected
    assert allocator.count_whole_cores(parse(expected), max_sockets) == cores


def test_a_socket_aware_job_counts_only_cores_that_it_fills():
    allocator = allocator_of(DESKTOP, oversubscription=2)
    shares = (0, 0, 4, 4, 1, 5, 2, 2)
    assert (allocator.count_whole_cores(shares), allocator.count_whole_cores(shares, max_sockets=1)) == (2, 1)


def test_a_core_is_whole_with_all_its_usable_threads():
    assert allocator_of(DESKTOP, cpus="0-3,5-7").count_whole_cores((0, 1)) == 1


def test_whole_core_units_leave_out_a_core_with_a_reserved_thread():
    allocator = allocator_of(DESKTOP, cpus="0-3,5-7", whole_cores=True)
    shares = allocator.place(Request(2))
    assert (allocator.capacity, shares, render(allocator.cpus_of(shares))) == (3, (1, 2), "1-2,5-6")


def test_a_full_machine_gives_the_least_loaded_cpus():
    allocator = allocator_of(FLAT, busy="0-14")
    allocator.hold("backfill", range(8))
    shares = allocator.place(Request(3))
    assert shares == (8, 9, 15)
    assert not allocator.overloaded(shares)
    allocator.hold("job", shares)
    assert (allocator.overloaded(shares), allocator.overloaded((15,)), allocator.free_shares) == (True, False, 0)


def test_a_machine_without_job_cpus_gives_nothing():
    assert allocator_of(DESKTOP, cpus="").place(Request(1)) == ()


def test_holding_again_replaces_the_claim():
    allocator = allocator_of(FLAT)
    allocator.hold("job", range(8))
    allocator.hold("job", (3,))
    assert (allocator.held("job"), allocator.free_shares) == ((3,), 15)
    allocator.release("job")
    allocator.release("job")
    assert (allocator.held("job"), allocator.free_shares) == ((), 16)


def test_offline_cpus_are_neither_booked_nor_given_out():
    allocator = allocator_of(Machine(offline="0").topology, cpus="0-7")
    allocator.hold("job", (0, 1))
    assert (allocator.capacity, allocator.free_shares, allocator.cpus_of((0, 1)), allocator.overloaded((0, 1))) == (
        7,
        6,
        {1},
        False,
    )
    assert placed(allocator, 6) == "2-7"


@table(
    "held, cpus, count, expected",
    {
        "one on each": ((), "0-2", 3, (0, 1, 2)),
        "fewer shares than CPUs": ((0,), "0-2", 2, (1, 2)),
        "the rest where there is room": ((0, 0, 0), "0-1", 5, (0, 1, 1, 1, 1)),
        "a full CPU still gets one": ((0, 0, 0, 0), "0-1", 3, (0, 1, 1)),
        "no job CPU": ((), "99", 2, ()),
    },
)
def test_shares_on(held, cpus, count, expected):
    allocator = allocator_of(DESKTOP, oversubscription=4)
    allocator.hold("other", held)
    assert allocator.shares_on(parse(cpus), count) == expected


def test_shares_on_names_a_core_by_its_lowest_cpu():
    assert allocator_of(DESKTOP, whole_cores=True).shares_on(parse("1-2,5-6"), 2) == (1, 2)


@pytest.mark.parametrize(
    "build, message",
    [
        (lambda: Request(0), "at least 1 share, not 0"),
        (lambda: Request(1, max_sockets=0), "at least 1 socket, not 0"),
        (lambda: allocator_of(DESKTOP, oversubscription=0), "oversubscription must be at least 1, not 0"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(ValueError, match=message):
        build()
