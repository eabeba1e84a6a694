"""Jobs lie in the fewest caches and beside their GPUs, under every way to pin."""

from collections import Counter

import pytest

from plugins.module_utils.cpulist import parse, render
from plugins.module_utils.placement import gpus, splits
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.assignment import Assignment, assign
from plugins.module_utils.placement.preferences import Preferences
from plugins.module_utils.placement.request import Request
from tests.machines import BUILT, Machine

TWELVE_CACHES = Machine(l3s=12, cores=96).topology
CHIPLETS = Machine(sockets=2, l3s=4, cores=16, memory_mb=100).topology  # caches 0-3,32-35 and so on; node 1 from 16
FLAT = Machine(sockets=2, l3s=2, cores=8, threads=1, memory_mb=100).topology  # caches of 4, nodes 0-7 and 8-15
LEFT, RIGHT = CHIPLETS.numa_domains
WAYS = {
    "balance": ("cpus", "balance"),
    "pack": ("cpus", "pack"),
    "numa_node": ("numa_node", "balance"),
    "l3_cache": ("l3_cache", "balance"),
}
every_way = pytest.mark.parametrize("way", WAYS)


def allocator_of(topology, busy="", **options):
    allocator = CpuAllocator(topology, topology.allowed, **options)
    allocator.hold("other", parse(busy))
    return allocator


def start(allocator, way, shares, placement="", memory_mb=0, **wishes):
    """Book a new job, and return its CPUs."""
    confine, fill = WAYS[way]
    request = Preferences.of(fill, placement).request(shares, memory_mb, **wishes)
    assigned = assign(allocator, request, confine, allocator.place)
    if assigned.has_home:
        allocator.hold_home(object(), assigned.cpus, shares, memory_mb)
    else:
        allocator.hold(object(), assigned.shares, memory_mb)
    return assigned.cpus


def spanned(groups, cpus):
    return sum(not group.isdisjoint(cpus) for group in groups)


@pytest.mark.parametrize("way", ["balance", "l3_cache"])
def test_on_a_quiet_machine_jobs_go_to_different_caches(way):
    allocator = allocator_of(TWELVE_CACHES)
    assert spanned(TWELVE_CACHES.l3s, set().union(*(start(allocator, way, 1) for _ in range(8)))) == 8


def test_once_half_of_the_cores_are_busy_small_jobs_leave_whole_caches_free():
    allocator = allocator_of(FLAT, "0-8")
    assert [render(start(allocator, "balance", 1)) for _ in range(3)] == ["9", "10", "11"]


@pytest.mark.parametrize("way", ["balance", "pack"])
def test_a_spread_job_spreads_over_caches(way):
    assert spanned(TWELVE_CACHES.l3s, start(allocator_of(TWELVE_CACHES), way, 8, "spread")) == 8


@pytest.mark.parametrize(
    "busy, shares, expected",
    [
        pytest.param("", 8, "0-7", id="a core for each CPU, before one cache"),
        pytest.param("0 4 8 12 16-31", 4, "1-3,32", id="one cache, before idle cores"),
        pytest.param("0,32 4,36 8,40 12,44 16 20 24 28-29", 4, "17-19,48", id="the node that has such a cache"),
        pytest.param("0,32 4,36 8,40 12,44 16-31 48-63", 4, "1-3,5", id="two caches, before two threads of a core"),
    ],
)
def test_a_job_gets_the_fewest_caches_that_give_each_cpu_a_core(busy, shares, expected):
    assert render(start(allocator_of(CHIPLETS, busy.replace(" ", ",")), "balance", shares)) == expected


@pytest.mark.parametrize(
    "busy, shares, wishes, expected",
    [
        pytest.param("", 4, {}, "0-3,32-35", id="one cache"),
        pytest.param("", 5, {}, "0-7,32-39", id="a core for each CPU"),
        pytest.param("", 20, {}, "0-15,32-47", id="one NUMA node comes first"),
        pytest.param("0,16-19", 4, {}, "4-7,36-39", id="the least promised"),
        pytest.param("", 2, {"memory_mb": 150}, "0-3,16-19,32-35,48-51", id="one in each node that its memory needs"),
        pytest.param("", 3, {"within": parse("2-7")}, "4-7", id="inside its mask"),
        pytest.param("", 2, {"placement": "spread"}, "0-63", id="a spread job"),
    ],
)
def test_homes_of_caches(busy, shares, wishes, expected):
    assert render(start(allocator_of(CHIPLETS, busy), "l3_cache", shares, **wishes)) == expected


@pytest.mark.parametrize("options, caches", [({"whole_cores": True}, 2), ({"oversubscription": 2}, 1)])
def test_a_home_of_caches_counts_in_slot_cpus(options, caches):
    assert spanned(CHIPLETS.l3s, start(allocator_of(CHIPLETS, **options), "l3_cache", 8)) == caches


@pytest.mark.parametrize("name", ["desktop", "two-socket", "l3-over-two-nodes", "no-l3", "restricted"])
def test_where_no_cache_is_smaller_than_a_numa_node_both_homes_are_the_same(name):
    def homes(way):
        allocator = allocator_of(BUILT[name].topology)
        return [start(allocator, way, shares) for shares in (1, 4, 7, 2, 11, 3)]

    assert homes("l3_cache") == homes("numa_node")


def test_a_home_avoids_the_caches_of_all_other_kinds_of_job_when_they_are_booked_by_their_cpus():
    allocator = allocator_of(CHIPLETS, "0-3")
    allocator.hold_home("cache", parse("4-7,36-39"), 4)
    allocator.hold_home("node", RIGHT, 16)
    assert render(start(allocator, "l3_cache", 4)) == "8-11,40-43"


@every_way
def test_a_job_has_cpus_beside_each_of_its_gpus(way):
    cpus = start(allocator_of(CHIPLETS), way, 16, gpus=(LEFT, LEFT, RIGHT, RIGHT))
    on_each = {"numa_node": 32, "l3_cache": 16}.get(way, 8)
    assert (len(cpus & LEFT), len(cpus & RIGHT)) == (on_each, on_each)


@every_way
def test_a_job_goes_to_its_gpus_node_though_that_is_the_fuller(way):
    assert start(allocator_of(CHIPLETS, "16-27"), way, 4, gpus=(RIGHT,)) <= RIGHT


@pytest.mark.parametrize(
    "busy, shares, places, expected",
    [
        pytest.param("", 8, (LEFT, LEFT, LEFT, RIGHT), (6, 2), id="in proportion"),
        pytest.param("", 2, (LEFT, LEFT, LEFT, RIGHT), (1, 1), id="at least one beside each"),
        pytest.param("", 1, (LEFT, RIGHT), (0, 1), id="too few CPUs"),
        pytest.param("16-31,48-61", 4, (RIGHT,), (2, 2), id="before the fewest NUMA nodes"),
        pytest.param("", 40, (RIGHT,), (8, 32), id="more CPUs than its node has"),
        pytest.param("", 4, (LEFT | RIGHT, RIGHT), (0, 4), id="a GPU that is beside every CPU"),
        pytest.param("", 4, (parse("99"),), (4, 0), id="a GPU that is beside none"),
    ],
)
def test_how_a_job_is_divided_among_its_gpus(busy, shares, places, expected):
    cpus = start(allocator_of(CHIPLETS, busy), "balance", shares, gpus=places)
    assert (len(cpus & LEFT), len(cpus & RIGHT)) == expected


def test_gpus_whose_cpus_overlap_get_no_cpu_twice():
    shares = allocator_of(FLAT).place(Request(8, gpus=(parse("0-3"), parse("0-7"))))
    assert Counter(shares) == Counter(range(8))


@pytest.mark.parametrize(
    "request_, cpus, over_nodes, over_caches",
    [
        (Request(4), "0-3", False, False),
        (Request(4), "2-5", False, True),
        (Request(4), "14-17", True, True),
        (Request(8), "0-7", False, False),
        (Request(4, spread=True), "0,4,16,20", False, False),
        (Request(2, memory_mb=150), "0,16", False, False),
        (Request(4, gpus=(LEFT, RIGHT)), "0-1,16-17", False, False),
        (Request(4, gpus=(LEFT, RIGHT)), "0,4,16-17", False, True),
        (Request(4, gpus=(LEFT, LEFT)), "0-1,16-17", True, True),
    ],
)
def test_which_jobs_are_split(request_, cpus, over_nodes, over_caches):
    allocator = allocator_of(CHIPLETS, "0-40")
    assert splits.is_split(allocator, request_, parse(cpus)) == over_nodes
    assert splits.is_split_over_caches(allocator, request_, parse(cpus)) == over_caches


@pytest.mark.parametrize(
    "cpus, places, expected",
    [("0,16", (LEFT, RIGHT), True), ("0-1", (LEFT, RIGHT), False), ("0", (LEFT, RIGHT), True), ("0", (RIGHT,), False)],
)
def test_whether_a_job_is_beside_its_gpus(cpus, places, expected):
    assert gpus.is_beside(parse(cpus), places) == expected


@pytest.mark.parametrize("confine", ["cpus", "numa_node", "l3_cache"])
@pytest.mark.parametrize("shares, in_whole_machine_slot", [(16, False), (2, True)])
def test_a_job_of_the_whole_machine_holds_every_cpu(confine, shares, in_whole_machine_slot):
    assigned = assign(allocator_of(FLAT), Request(shares), confine, pytest.fail, in_whole_machine_slot)
    assert assigned == Assignment(FLAT.online, tuple(range(16)), is_whole_machine=True)
