"""The service under kills, damage and change. No CPU is given twice or lost."""

import os
import random
import resource
import shutil
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest

from lab import mock_node
from plugins.module_utils import cpulist
from plugins.module_utils.service.cgroups.cgroup_v2 import Cgroup
from plugins.module_utils.service.claims.claim import Confinement, OwnCpus
from plugins.module_utils.service.claims.store import ClaimFiles
from plugins.module_utils.service_client import Refusal
from tests.machines import Machine

SHOW_AND_STAY = ("/bin/sh", "-c", "echo $COREPIN_CPUS; exec sleep 600")


def cpus(reply):
    return cpulist.parse(reply["set COREPIN_CPUS"])


def holdings(node):
    return {job["starter"]: job["cpus"] for job in node.status()["jobs"]}


def test_claims_outlive_the_service(node):
    stays, leaves = node.starter(8), node.starter(8)
    held = cpus(stays.ask())
    leaves.ask()
    node.kill_service()
    leaves.end()
    node.start_service()

    assert cpus(node.starter(8).ask()) == set(range(16)) - held
    assert cpus(stays.ask()) == held


def test_claims_of_format_1_open_whole(node):
    starter = node.starter(2)
    starter.ask()
    node.kill_service()
    started = open(f"/proc/{starter.pid}/stat").read().split()[21]  # noqa: SIM115
    (node.claims / f"{starter.pid}.json").write_text(
        f'{{"format": 1, "starter": {starter.pid}, "started": {started}, "pid": 1, "slot": "slot1_7", "job": "12.3",'
        ' "user": "alice", "origin": "wrapper", "method": "cpuset", "reason": "", "count": 2, "count_source": "ad",'
        ' "shares": [12, 13], "cpus": [12, 13], "cgroups": [], "memory_mb": 128, "memory_nodes": [1],'
        ' "max_sockets": 0, "movable": true}'
    )
    node.start_service()

    (job,) = node.status()["jobs"]
    assert (job["job"], job["user"], job["cpus"], job["memory_nodes"]) == ("12.3", "alice", [12, 13], [1])


@pytest.mark.parametrize(
    "damage", ["", "\0\xff", "[]", '{"format": 99}', '{"format": 1}', '{"format":1,"starter":"x","started":1,"pid":1}']
)
def test_a_damaged_claim_is_recovered_from_the_kernel(make_node, damage):
    node = make_node(machine=None)
    first = node.starter().launch(*SHOW_AND_STAY)
    node.kill_service()
    (claim,) = node.claims.iterdir()
    claim.write_text(damage)
    node.start_service()

    assert node.starter().launch(*SHOW_AND_STAY) not in (first, "")
    assert [job["pinned"] for job in node.status()["jobs"]] == [True, True]


def test_claims_that_cannot_be_saved_still_hold(node):
    node.claims.write_text("a file in the directory's place")

    assert cpus(node.starter(8).ask()).isdisjoint(cpus(node.starter(8).ask()))
    assert "cannot save" in node.log


def test_a_job_that_gave_up_waiting_gets_no_claim(node):
    node.status()
    node.service.send_signal(signal.SIGSTOP)
    assert node.starter().launch(*SHOW_AND_STAY) == ""
    node.service.send_signal(signal.SIGCONT)

    assert node.status()["free"] == 16


def test_a_new_policy_leaves_running_jobs_where_they_are(node):
    for _ in range(3):
        node.starter(1).ask()
    before = holdings(node)
    node.set_policy(whole_cores=True)

    assert holdings(node) == before
    assert cpus(node.starter(4).ask()).isdisjoint(cpu for held in before.values() for cpu in held)


def test_a_broken_policy_leaves_the_last_one_in_force(make_node):
    node = make_node(oversubscription=2)
    node.status()
    (node.directory / "policy.json").write_text("{")

    assert node.status()["capacity"] == 32


def test_a_job_whose_cpu_goes_offline_gets_another_near_the_rest(node):
    starter = node.starter(2)
    lost, kept = sorted(cpus(starter.ask()))
    shutil.rmtree(node.sysroot)
    replace(node.machine, offline=lost).write(node.sysroot)

    (job,) = node.status()["jobs"]
    assert (len(job["cpus"]), len(job["numa_nodes"])) == (2, 1)
    assert kept in job["cpus"]
    assert lost not in cpus(node.starter(13).ask()) | set(job["cpus"])


def test_a_core_stays_held_when_its_first_thread_goes_offline(make_node):
    node = make_node(whole_cores=True)
    starter = node.starter(2)
    held = cpus(starter.ask())
    shutil.rmtree(node.sysroot)
    replace(node.machine, offline=min(held)).write(node.sysroot)
    starter.ask("join")

    assert cpus(node.starter(6).ask()).isdisjoint(held)
    assert node.status()["free"] == 0


def test_256_jobs_that_start_at_once_do_not_overlap(make_node):
    node = make_node(Machine(sockets=2, cores=64))
    starters = [node.starter() for _ in range(256)]
    for starter in starters:
        starter.send(mock_node.ask_from_child, node.socket, "claim")

    assert sorted(cpu for starter in starters for cpu in cpus(starter.result())) == list(range(256))


@pytest.mark.test_all("the soak")
def test_a_soak_of_10000_claims_with_random_kills_ends_with_nothing_held(make_node):
    node, chance = make_node(oversubscription=2), random.Random(1)
    sizes, given = {}, {}
    for _ in range(10_000):
        size = chance.choice([1, 1, 2, 4, 8])
        while sum(sizes.values()) + size > 32:
            ending = chance.choice(list(sizes))
            ending.end()
            del sizes[ending], given[ending.pid]
        fault = chance.random()
        starter = node.starter(size, light=fault >= 0.03)
        if fault < 0.03:
            starter.send(mock_node.ask_from_child, node.socket, "claim")
            time.sleep(chance.uniform(0, 0.004))  # so that a kill lands anywhere in the claim
        if fault < 0.003:
            node.kill_service()
            node.start_service()
            node.status()
        elif fault < 0.03:
            starter.end()  # and its wrapper with it
            continue
        reply = (fault < 0.003 and starter.result()) or starter.ask()
        sizes[starter], given[starter.pid] = size, sorted(cpus(reply))
        if fault < 0.003 or fault > 0.98:
            assert holdings(node) == given
            assert max(Counter(share for job in node.status()["jobs"] for share in job["shares"]).values()) <= 2
    for starter in sizes:
        starter.end()

    assert (node.status()["free"], node.status()["jobs"], list(node.claims.glob("*.json"))) == (32, [], [])
    assert "least loaded" not in node.log
    assert "Traceback" not in node.log


@pytest.mark.parametrize("saved", [0, 1, 2])
def test_moves_that_the_service_died_in_are_finished(node, saved):
    """Two jobs swap overlapping CPUs. Directories stand in for their cgroups."""
    for size in (2, 2):
        node.starter(size).ask()
    node.kill_service()
    files = ClaimFiles(str(node.claims))
    moved = []
    for claim, new in zip(sorted(files.load(), key=lambda claim: claim.cpus), ([1, 2], [0, 3])):
        cgroup = node.directory / f"cgroup{claim.starter}"
        cgroup.mkdir()
        (cgroup / "cgroup.controllers").write_text("cpuset")
        moved.append(
            replace(claim, placement=OwnCpus(new, new), confinement=Confinement("cpuset", cgroups=[str(cgroup)]))
        )
    files.begin_moves(moved)
    for claim in moved[:saved]:
        files.save(claim)
    node.start_service()

    assert holdings(node) == {claim.starter: claim.cpus for claim in moved}
    assert [Cgroup(claim.confinement.cgroups[0]).cpus for claim in moved] == [{1, 2}, {0, 3}]
    assert files.unfinished_moves() == []


def test_out_of_descriptors_the_service_drops_no_claim(node):
    held = cpus(node.starter(8).ask())
    before = resource.prlimit(node.service.pid, resource.RLIMIT_NOFILE)
    in_use = len(os.listdir(f"/proc/{node.service.pid}/fd"))
    resource.prlimit(node.service.pid, resource.RLIMIT_NOFILE, (in_use + 1, before[1]))  # one for the connection
    with suppress(Refusal):
        node.status()
    resource.prlimit(node.service.pid, resource.RLIMIT_NOFILE, before)

    assert "Too many open files" in node.log
    assert [(job["origin"], set(job["cpus"])) for job in node.status()["jobs"]] == [("wrapper", held)]


def test_a_job_whose_size_cannot_be_found_is_not_squeezed_onto_one_cpu(node):
    node.set_policy(execute_dirs=["/moved"])

    assert node.starter(8).ask() == {}
    assert node.status()["jobs"][0]["reason_code"] == "unknown_size"


def test_a_claim_with_a_field_of_a_later_release_is_read(node):
    starter = node.starter(4)
    held = cpus(starter.ask())
    node.kill_service()
    file = node.claims / f"{starter.pid}.json"
    file.write_text(file.read_text().replace("{", '{"colour": ["blue"], ', 1))
    node.start_service()

    assert holdings(node) == {starter.pid: sorted(held)}
