"""A full, fragmented node, on which small jobs give way to a large one."""

import re

import pytest

from lab import node, probe

NODES = [frozenset(range(8)), frozenset(range(8, 16))]
SERVICE_PID = "$(systemctl show corepin.service --value --property MainPID)"


def node_of(cpus):
    (number,) = (number for number, members in enumerate(NODES) if cpus <= members)
    return number


def heap_pages(guest, job):
    """By node."""
    heap = guest.run(f"grep heap /proc/{job.pid}/numa_maps").stdout
    return {int(number): int(pages) for number, pages in re.findall(r" N(\d)=(\d+)", heap)}


@pytest.fixture(autouse=True)
def making_room(guest):
    with node.policy(guest, make_room=True), node.patient_service(guest, "SEARCH_SECONDS"):
        yield


def test_a_large_job_gets_one_node_and_memory_follows_the_moved(pool, guest):
    small = {min(job.cpus): job for job in pool.probes(16)}
    assert sorted(small) == list(range(16))
    for cpu in (0, 3, 5, 6, 9, 10, 12, 15):
        small.pop(cpu).release()
    pool.wait(lambda: len(node.status(guest)["jobs"]) == 8, "eight jobs to end")
    large = pool.probe(cpus=8, user="bob")

    assert large.cpus in NODES
    other = 1 - node_of(large.cpus)
    assert frozenset().union(*(job.cpus_now() for job in small.values())) == NODES[other]
    moved = [job for job in small.values() if job.cpus <= large.cpus]
    assert len(moved) == 4
    pool.wait(lambda: all(list(heap_pages(guest, job)) == [other] for job in moved), "the pages to follow")
    assert guest.run(f"journalctl _PID={SERVICE_PID} | grep -c 'to make room'").stdout == "4\n"
    assert {(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(large, *small.values())} == {(0, 1)}


def test_fixed_self_pinned_and_numactl_jobs_stay_and_a_socket_aware_job_gets_its_socket(pool, guest):
    filler = pool.probe(cpus=6)
    first = pool.probe(cpus=2, **{"+CpuPlacement": '"fixed"'})
    second = pool.probe(cpus=2)
    assert node_of(first.cpus) != node_of(second.cpus)
    pool.finish(filler)

    second.run(f"taskset -p -c {min(second.cpus)} {second.pid}")
    blocked = pool.probe(cpus=8)
    assert blocked.cpus not in NODES
    assert [node.listed(job)["cpus"] for job in (first, second)] == [sorted(first.cpus), sorted(second.cpus)]
    pool.finish(blocked)

    second.run(f"taskset -p -c 0-15 {second.pid}")
    bound = second.run(f"numactl --membind {node_of(second.cpus)} sleep 600 > /dev/null 2>&1 & echo $!").stdout.strip()
    pool.wait(lambda: "bind" in guest.read(f"/proc/{bound}/numa_maps"), "numactl")
    blocked = pool.probe(cpus=8)
    assert (blocked.cpus in NODES, node_of(second.cpus_now())) == (False, node_of(second.cpus))
    pool.finish(blocked)

    second.run(f"kill {bound}")
    (aware,) = pool.started(pool.submit(probe.using("Sockets(1, 1, 96)")))
    assert (aware.cpus, aware.env["COREPIN_THREADS"]) == (NODES[node_of(second.cpus)], "4")
    assert first.cpus_now() == first.cpus
    assert len(second.cpus_now()) == 2
