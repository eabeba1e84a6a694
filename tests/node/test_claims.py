"""Who gets which CPUs from the service, and for how long."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from lab import wait
from plugins.module_utils import cpulist, wrapper
from tests.machines import Machine

SHOW_MASK = ("/bin/sh", "-c", "grep Cpus_allowed_list /proc/$$/status | cut -f 2; exec sleep 600")


def cpus(reply):
    return cpulist.parse(reply["set COREPIN_CPUS"])


def test_jobs_get_separate_cpus_each_in_one_node(node):
    replies = [node.starter(size).ask() for size in (1, 2, 3, 4, 1, 2)]

    assert [len(cpus(reply)) for reply in replies] == [1, 2, 3, 4, 1, 2]
    assert len(frozenset().union(*map(cpus, replies))) == 13
    assert {reply["set COREPIN_NUMA_NODES"] for reply in replies} == {"0", "1"}


@pytest.mark.parametrize("again", ["claim", "join"])
def test_the_same_starter_gets_the_same_cpus(node, again):
    starter = node.starter(4)
    first = starter.ask()
    node.starter(4).ask()

    assert cpus(starter.ask(again)) == cpus(first)
    assert node.status()["free"] == 8


def test_a_caller_outside_a_job_gets_no_claim(node):
    assert wrapper.ask(node.socket, b"claim 1") == [b"", b""]
    assert node.status()["jobs"] == []


def test_cpus_are_free_as_soon_as_the_starter_has_gone(node):
    starter = node.starter(16)
    starter.ask()
    starter.end()

    assert node.starter(8).placed()["ChirpPinStatus"] == "mask"
    assert node.status()["free"] == 8


def test_the_slot_sizes_the_claim_and_not_the_request(node):
    assert len(cpus(node.starter(8, job_ad="RequestCpus = 1\n").ask())) == 8


def test_no_cpu_carries_a_fifth_share(make_node):
    node = make_node(oversubscription=4)
    for size in (1, 8, 3, 16, 5, 1, 2, 7, 4, 9, 6, 2):
        node.starter(size).ask()

    assert set(Counter(share for job in node.status()["jobs"] for share in job["shares"]).values()) == {4}


def test_slots_that_promise_too_much_get_the_least_loaded_cpus(node):
    first, second = node.starter(15).ask(), node.starter(2).placed()

    assert cpus(first) | cpulist.parse(second["ChirpPinnedCpus"]) == set(range(16))
    assert "overloaded" in second["ChirpPinStatus"]
    assert "least loaded" in node.log


def test_reserved_cpus_and_whole_cores(make_node):
    node = make_node(excluded_cpus=[0, 1], whole_cores=True)
    masks = sorted(sorted(cpus(node.starter().ask())) for _ in range(7))

    assert masks == [[cpu, cpu + 1] for cpu in range(2, 16, 2)]


def test_a_slot_that_stands_for_a_node_keeps_its_jobs_there(make_node):
    node = make_node(slot_cpus={"1": list(range(8)), "2": list(range(8, 16))})

    assert cpus(node.starter(2, machine_ad='Name = "slot2_1@mock"\n').ask()) <= set(range(8, 16))


def test_a_job_is_placed_inside_the_mask_that_it_inherits(make_node):
    last = max(os.sched_getaffinity(0))
    starter = make_node(machine=None).starter()
    os.sched_setaffinity(starter.pid, [last])

    assert starter.launch(*SHOW_MASK) == str(last)


def test_only_the_thread_variables_that_htcondor_set_are_lowered(make_node):
    node = make_node(oversubscription=4, thread_variables=["OMP_NUM_THREADS", "MKL_NUM_THREADS", "GOMAXPROCS"])
    starter = node.starter(8, job_ad='Environment = "A=1 MKL_NUM_THREADS=8"\n')
    show = ("/bin/sh", "-c", "echo $OMP_NUM_THREADS $MKL_NUM_THREADS $GOMAXPROCS")

    assert starter.launch(*show, OMP_NUM_THREADS="8", MKL_NUM_THREADS="8", GOMAXPROCS="1") == "2 8 1"


def test_no_limit_on_threads_is_lowered(make_node):
    node = make_node(oversubscription=4, thread_variables=["OMP_NUM_THREADS", "OMP_THREAD_LIMIT"])

    assert [verb for verb in node.starter(4).ask() if verb.startswith("lower")] == ["lower OMP_NUM_THREADS"]


def test_a_fragmented_job_that_asked_for_sockets_keeps_a_thread_for_each_cpu(make_node):
    node = make_node(thread_variables=["OMP_NUM_THREADS"])
    small = [node.starter() for _ in range(16)]
    for starter, reply in [(starter, starter.ask()) for starter in small]:
        if min(cpus(reply)) % 2:
            starter.end()
    reply = node.starter(8, job_ad="CpuMaxSockets = 1\n").ask()

    assert (len(cpus(reply)), reply["set COREPIN_THREADS"], "lower OMP_NUM_THREADS" in reply) == (8, "1", False)


@pytest.mark.parametrize(
    "name", ['"a100slot2_1@mock"', '"a100_2@mock"\nSlotID = 2', '"gpu42_1@mock"\nSlotID = 2', '"slot2_1"\nSlotID = 7']
)
def test_digits_in_a_slots_prefix_are_not_its_number(make_node, name):
    node = make_node(slot_cpus={"1": list(range(8)), "2": list(range(8, 16))})

    assert cpus(node.starter(2, machine_ad=f"Name = {name}\n").ask()) <= set(range(8, 16))


@pytest.mark.parametrize(("mebibytes", "told"), [(2, "mask"), (9, "mask; its ad cannot be read")])
def test_a_large_job_ad_keeps_its_placement_or_the_job_is_told(node, mebibytes, told):
    starter = node.starter(4, job_ad=f'Notes = "{"x" * (mebibytes << 20)}"\nCpuPlacement = "spread"\n')
    history = starter.placed()

    assert (history["ChirpPinStatus"], history["ChirpPinnedNumaNodes"]) == (told, 2 if told == "mask" else 1)


@pytest.mark.parametrize(
    ("policy", "job_ad", "status"),
    [
        ({"exempt_users": ["root"]}, "", "unpinned: its user is exempt"),
        ({"exempt_users": ["alice"]}, 'Owner = "alice"\n', "mask"),
        ({"allow_opt_out": True}, 'CpuPlacement = "None"\n', "unpinned: it opted out"),
        ({}, 'CpuPlacement = "none"\n', "mask; opting out is not allowed"),
        ({}, 'CpuPlacement = "tight"\n', "mask; unknown CpuPlacement"),
    ],
)
def test_who_is_left_alone(make_node, policy, job_ad, status):
    starter = make_node(**policy).starter(job_ad=job_ad).listen()
    reply = starter.ask()

    assert starter.history["ChirpPinStatus"] == status
    assert ("set COREPIN_CPUS" in reply) == status.startswith("mask")


@pytest.mark.parametrize(
    "gpu",
    [
        'GPUs_GPU_6a96bd13 = [ Id = "GPU-6a96bd13"; DevicePciBusId = "0000:41:00.0" ]',
        'GPU_6a96bd13DevicePciBusId = "00000000:41:00.0"',
    ],
)
def test_a_job_with_a_gpu_gets_cpus_near_it(make_node, gpu):
    node = make_node(Machine(sockets=4, gpus=[0, 2]))
    other = 'GPUs_GPU_00000001 = [ Id = "GPU-00000001"; DevicePciBusId = "0000:40:00.0" ]'
    reply = node.starter(2, machine_ad=f'AssignedGPUs = "GPU-6a96bd13"\n{other}\n{gpu}\n').ask()

    assert reply["set COREPIN_NUMA_NODES"] == "2"


def test_a_job_on_a_hybrid_chip_gets_one_kind_of_core(make_node):
    node = make_node(Machine(cores=4, efficient_cores=8))
    masks = [cpus(node.starter(size).ask()) for size in (6, 6, 2, 2)]

    assert all(any(mask <= kind for kind in node.machine.topology.kinds) for mask in masks)


def test_a_holdover_rules_only_while_its_startd_runs(node):
    node.set_policy(oversubscription=4)
    node.set_policy("holdover.json", oversubscription=1, startd_pid=os.getpid())
    assert node.status()["capacity"] == 16

    node.set_policy("holdover.json", oversubscription=1, startd_pid=1)
    assert node.status()["capacity"] == 64


def test_a_job_without_a_claim_is_listed_and_then_adopted(make_node):
    node = make_node(machine=None)
    starter = node.starter()
    pid = int(starter.launch("/bin/sh", "-c", "echo $$; exec sleep 600", wrapped=False))
    (job,) = wait.until(lambda: node.status()["jobs"], "the job to be found", 30)
    assert (job["pinned"], job["user"]) == (False, "nobody")
    assert starter.ask("join") == {}, "a login must not pin a job that runs unpinned"

    node.set_policy(adopt=True)
    (job,) = node.status()["jobs"]
    assert job["pinned"]
    assert os.sched_getaffinity(pid) == set(job["cpus"])


def test_status_draws_the_node(make_node):
    node = make_node(excluded_cpus=[0, 1])
    starter = node.starter(8)
    starter.ask()
    output = subprocess.check_output([node.command, "status", "--socket", node.socket], text=True)
    shown = [line for line in output.splitlines() if not line.startswith("CRITICAL")]  # No HTCondor runs here.

    assert shown[0] == "6 of 14 slot CPUs are free. Jobs run on CPUs 2-15."
    assert shown[2:4] == ["socket 0, NUMA node 0   -- .. .. ..", "socket 1, NUMA node 1   aa aa aa aa"]
    assert shown[-1].split()[:8] == ["a", f"slot1_{starter.pid}", f"{starter.pid}.0", "root", "8", "8-15", "1", "mask"]


def test_the_command_and_the_service_tell_the_collections_version(node):
    version = re.search(r"^version: (.*)", (Path(__file__).parents[2] / "galaxy.yml").read_text(), re.MULTILINE)[1]

    assert subprocess.check_output([node.command, "--version"], text=True) == f"corepin {version}\n"
    assert f"corepin {version}." in subprocess.check_output(
        [node.command, "status", "--socket", node.socket], text=True
    )
