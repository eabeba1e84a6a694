"""Making room on named machines. A job is named by the CPU list that it holds."""

from dataclasses import replace

import pytest

from plugins.module_utils.cpulist import parse, render
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.make_room.decision import MAX_TRIED, make_room
from plugins.module_utils.placement.make_room.movable import MAX_MOVES, MoveLimits
from plugins.module_utils.placement.request import Request
from tests.machines import Machine

FLAT = Machine(sockets=2, cores=4, threads=1).topology  # nodes 0-3 and 4-7
THREE_NODES = Machine(sockets=3, cores=4, threads=1).topology
SMT = Machine(sockets=2, cores=4, siblings="adjacent").topology  # nodes 0-7 and 8-15
CHIPLETS = Machine(sockets=2, l3s=2, cores=4, threads=1).topology  # nodes of 4, L3 domains of 2
HYBRID = Machine(cores=2, efficient_cores=4, siblings="adjacent").topology  # 0-3 on two fast cores; 4-7


def allocator_of(topology, jobs, **options):
    allocator = CpuAllocator(topology, topology.allowed, **options)
    for job in jobs.split():
        allocator.hold(job, tuple(parse(job)) * allocator.largest_unit)
    return allocator


def outcome(allocator, size, move_limits=None, free_mb=None, **wishes):
    """The new job's CPUs, and those of each moved job."""
    shares, moves = make_room(
        allocator, Request(size, **wishes), lambda job: (move_limits or {}).get(job, MoveLimits()), free_mb
    )
    return render(allocator.cpus_of(shares)), {job: render(allocator.cpus_of(held)) for job, held in moves.items()}


CASES = {
    "the node that takes fewest moves": (FLAT, "0 1 2 4", 4, "4-7", {"4": "3"}),
    "one larger job before two small ones": (FLAT, "0 1 4-5", 4, "4-7", {"4-5": "2-3"}),
    "an equal job stays, though that splits the new one": (FLAT, "0-1 2,4 5-6", 2, "3,7", {}),
    "a whole core": (SMT, "0 2 4-7 8-15", 2, "0-1", {"0": "3"}),
    "one L3, by a move inside the node": (CHIPLETS, "0 2 4-5 6", 2, "0-1", {"0": "3"}),
    "no job goes to slower cores": (HYBRID, "0 1 2 3", 2, "4-5", {}),
}


@pytest.mark.parametrize("topology, jobs, size, cpus, moves", CASES.values(), ids=CASES.keys())
def test_moves(topology, jobs, size, cpus, moves):
    assert outcome(allocator_of(topology, jobs), size) == (cpus, moves)


@pytest.mark.parametrize(
    "limits",
    [
        None,
        MoveLimits(moves=MAX_MOVES),
        MoveLimits(moves=1),
        MoveLimits(memory_mb=500),
        MoveLimits(within=parse("0-3")),
    ],
    ids=["fixed", "at its bound", "moved before", "more memory", "bound to its node"],
)
def test_the_other_job_goes(limits):
    allocator = allocator_of(FLAT, "0 1-2 4 5-6")
    stay = {"1-2": None, "5-6": None}
    assert outcome(allocator, 2, stay)[1] == {"0": "7"}
    assert outcome(allocator, 2, {**stay, "0": limits})[1] == {"4": "3"}


def test_two_small_jobs_go_before_one_with_much_memory():
    allocator = allocator_of(FLAT, "0 1 4-5")
    assert outcome(allocator, 4, {"4-5": MoveLimits(memory_mb=64000)}) == ("0-3", {"0": "6", "1": "7"})


def test_a_job_with_much_memory_keeps_its_node_while_a_light_one_leaves():
    allocator = allocator_of(CHIPLETS, "0 1 2 4 5 6")
    move_limits = {"0": MoveLimits(memory_mb=10), "1": MoveLimits(memory_mb=900), **dict.fromkeys("2456")}
    assert outcome(allocator, 2, move_limits) == ("0-1", {"1": "3", "0": "7"})


@pytest.mark.parametrize(
    "free_mb, cpus", [({2: 0, 5: 1200}, "0-3"), ({2: 1200, 5: 1199}, "4-7"), ({2: 1199}, "2-3,6-7")]
)
def test_all_the_memory_that_follows_must_fit(free_mb, cpus):
    allocator = allocator_of(Machine(sockets=2, cores=4, threads=1, node_ids=[2, 5]).topology, "0 1 4 5")
    assert outcome(allocator, 4, dict.fromkeys("0145", MoveLimits(memory_mb=600)), free_mb)[0] == cpus


def test_a_move_inside_a_node_needs_no_free_memory():
    assert outcome(allocator_of(CHIPLETS, "0 2 4-7"), 2, {"0": MoveLimits(600)}, {0: 0, 1: 0}) == ("0-1", {"0": "3"})


def test_a_job_may_move_to_cpus_that_overlap_its_own():
    allocator = allocator_of(Machine(l3s=2, cores=8, threads=1).topology, "3-4 6")
    assert outcome(allocator, 4, {"6": None}) == ("0-3", {"3-4": "4-5"})


def test_a_job_that_finds_no_place_stays_and_smaller_ones_go_instead():
    allocator = allocator_of(Machine(sockets=3, cores=6, threads=1).topology, "0-1 2 3 6-10 12-16")
    assert outcome(allocator, 4) == ("2-5", {"2": "11", "3": "17"})


def test_a_job_goes_to_a_slower_core_only_to_keep_the_new_one_in_a_node():
    allocator = allocator_of(replace(FLAT, kinds=(parse("0-3"), parse("4-7"))), "0 4-5")
    assert outcome(allocator, 4, {"4-5": None}) == ("0-3", {"0": "6"})


def test_a_job_is_never_split_to_make_room():
    assert outcome(allocator_of(THREE_NODES, "0-1 4-6 8-10"), 4, dict.fromkeys(["4-6", "8-10"])) == ("2-3,7,11", {})


def test_a_socket_aware_job_gets_a_whole_socket():
    allocator = allocator_of(SMT, "0 2 4 8 10 12 14")
    cpus, moves = outcome(allocator, 8, max_sockets=1)
    assert (cpus, set(moves)) == ("0-7", {"0", "2", "4"})


def test_a_socket_aware_job_gets_two_whole_sockets_of_four():
    allocator = allocator_of(Machine(sockets=4, cores=2, siblings="adjacent").topology, "0 2 4 8 10 12")
    assert outcome(allocator, 8, max_sockets=2)[0] == "4-7,12-15"


def test_a_socket_aware_job_gets_all_cores_but_those_of_jobs_that_stay():
    cpus, _ = outcome(allocator_of(SMT, "0 2 4 6 8 10 12"), 8, dict.fromkeys(["0", "2", "8"]), max_sockets=1)
    assert parse(cpus) >= parse("10-15")


def test_room_is_made_inside_the_mask():
    assert outcome(allocator_of(FLAT, "0 1 4"), 4, within=parse("0-3"))[0] == "0-3"


def test_nobody_moves_for_a_job_that_would_still_overload_its_mask():
    assert outcome(allocator_of(FLAT, "0 1"), 4, {"1": None}, within=parse("0-3"), max_sockets=1)[1] == {}


def test_room_is_made_near_the_gpu():
    assert outcome(allocator_of(FLAT, "0 1 2"), 2, gpus=(parse("0-3"),)) == ("0,3", {"0": "4"})


@pytest.mark.parametrize("balance", [False, True])
@pytest.mark.parametrize("jobs, size", [("0 1 2 3", 1), ("0 1 2 3", 3), ("0-1 2-3", 1), ("0-3", 2)])
def test_jobs_of_any_size_that_filled_the_socket_of_a_gpu_give_way_to_its_job(jobs, size, balance):
    cpus, _ = outcome(allocator_of(FLAT, jobs), size, gpus=(parse("0-3"),), balance=balance)
    assert len(parse(cpus) & parse("0-3")) == size


def test_room_is_made_beside_each_gpu():
    cpus, moves = outcome(allocator_of(THREE_NODES, "0 1 2 3 4 5 6 7"), 4, gpus=THREE_NODES.numa_domains[:2])
    assert (cpus, sorted(moves.values())) == ("0-1,4-5", ["10", "11", "8", "9"])


@pytest.mark.parametrize("gaps", ["0,1,4,5", "0,8,4,12"])
def test_on_a_full_node_a_job_gets_one_cache_and_a_core_for_each_cpu(gaps):
    topology = Machine(l3s=2, cores=8).topology
    allocator = allocator_of(topology, " ".join(map(str, topology.online - parse(gaps))))
    cpus = parse(outcome(allocator, 4, balance=True)[0])
    assert [sum(bool(group & cpus) for group in groups) for groups in (topology.l3s, topology.cores)] == [1, 4]


@pytest.mark.parametrize("threads", [1, 2])
def test_two_small_jobs_do_not_keep_a_job_from_a_whole_socket(threads):
    topology = Machine(sockets=2, cores=8, threads=threads).topology
    cpus, moves = outcome(allocator_of(topology, "0 8"), 8 * threads, max_sockets=1, balance=True)
    assert (parse(cpus) in topology.sockets, len(moves)) == (True, 1)


def test_moves_inside_a_node_come_before_fewer_moves_to_another():
    topology = Machine(sockets=2, l3s=2, cores=8, threads=1).topology
    allocator = allocator_of(topology, "0 1 4 5 8 12-15")
    assert outcome(allocator, 4, balance=True) == ("0-3", {"0": "6", "1": "7"})


@pytest.mark.parametrize(
    "asked_mb, held_mb, moves",
    [(1000, 1000, True), (1000, 1001, False), (0, 16384, True), (0, 16385, False)],
    ids=["as much", "more", "unknown, and as much as its part of the machine", "unknown, and more"],
)
def test_no_job_leaves_its_node_if_it_holds_more_memory_than_the_new_one_asked_for(asked_mb, held_mb, moves):
    limits = dict.fromkeys("04", MoveLimits(held_mb))
    assert bool(outcome(allocator_of(FLAT, "0 4"), 4, limits, memory_mb=asked_mb)[1]) == moves


def test_a_job_with_more_memory_than_the_new_one_still_moves_inside_its_node():
    limits = dict.fromkeys("02", MoveLimits(9000))
    assert outcome(allocator_of(CHIPLETS, "0 2 4-7"), 2, limits, memory_mb=10) == ("0-1", {"0": "3"})


def test_only_jobs_that_are_in_the_way_are_asked_about():
    asked = []
    make_room(allocator_of(FLAT, "0 1 2 4"), Request(4), lambda job: asked.append(job) or MoveLimits())
    assert asked == ["4"]


def test_units_of_several_shares_and_of_whole_cores():
    assert outcome(allocator_of(FLAT, "0 1 2 4", oversubscription=4), 16) == ("4-7", {"4": "3"})
    assert outcome(allocator_of(SMT, "0 2 4 8", whole_cores=True), 4) == ("8-15", {"8": "6-7"})


def test_jobs_on_an_overloaded_cpu_stay():
    assert outcome(allocator_of(FLAT, "0 0-0 4 5 6"), 4)[1].keys() == {"4", "5", "6"}


def test_no_memory_is_sent_to_cpus_in_no_node():
    allocator = allocator_of(replace(FLAT, nodes={0: parse("0-3")}), "0 4 5 6")
    assert outcome(allocator, 4, dict.fromkeys("0456", MoveLimits(1)), {0: 99})[0] == "4-7"


@pytest.mark.parametrize(
    "jobs, request_",
    [("0 1", Request(4)), ("0 4", Request(1)), ("0 4", Request(4, spread=True)), ("0 1 2 4 5", Request(4))],
    ids=["it fits", "one CPU", "spread", "the machine is too full"],
)
def test_no_job_is_asked_about_where_moves_cannot_help(jobs, request_):
    allocator = allocator_of(FLAT, jobs)
    assert make_room(allocator, request_, pytest.fail) == (allocator.place(request_), {})


@pytest.mark.parametrize("in_the_way, moved", [(MAX_TRIED, MAX_TRIED), (MAX_TRIED + 1, 0)])
def test_one_start_moves_a_bounded_number_of_jobs(in_the_way, moved):
    topology = Machine(sockets=2, cores=2 * in_the_way, threads=1).topology
    allocator = allocator_of(topology, " ".join(map(str, sorted(topology.online)[::2])))
    assert len(outcome(allocator, 2 * in_the_way)[1]) == moved


def test_a_balanced_job_moves_others_for_one_node_and_not_for_whole_cores():
    assert outcome(allocator_of(SMT, "0 2 4-7 8-15"), 2, balance=True) == ("1,3", {})
    cpus, moves = outcome(allocator_of(SMT, "0 2 4 6 1,3,5 8-14"), 2, balance=True)
    assert (len(SMT.nodes_of(parse(cpus))), len(moves)) == (1, 1)


def test_a_balanced_job_moves_nobody_for_one_socket():
    topology = Machine(sockets=2, nodes=2, cores=8, threads=1).topology
    assert outcome(allocator_of(topology, "0 1 4 8 9 12"), 6, balance=True) == ("5-7,13-15", {})


@pytest.mark.parametrize("balance, cores", [(True, 2), (False, 1)])
def test_a_balanced_job_that_moves_keeps_a_core_for_each_cpu(balance, cores):
    _, moves = outcome(allocator_of(SMT, "0-1 8-11"), 8, {"0-1": MoveLimits(balance=balance), "8-11": None})
    assert len({cpu // 2 for cpu in parse(moves["0-1"])}) == cores


def test_a_job_keeps_the_nodes_that_its_memory_needs():
    assert outcome(allocator_of(FLAT, "0"), 2, memory_mb=20_000) == ("1,4", {})
    allocator = allocator_of(FLAT, "1 5")
    allocator.hold("0,4", [0, 4], 20_000)
    assert outcome(allocator, 3, {"1": None, "5": None})[1] == {}


def test_whole_cores_do_not_draw_a_job_to_a_node_where_its_memory_does_not_fit():
    allocator = allocator_of(SMT, "")
    allocator.hold("full", [0], 16_000)
    allocator.hold("halves", [8, 10, 12, 14])
    assert outcome(allocator, 2, {"full": None, "halves": None}, memory_mb=1000) == ("9,11", {})
