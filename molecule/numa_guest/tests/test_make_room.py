"""A full, fragmented node, on which small jobs give way to a large one with no variable set."""

import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from lab import node, probe

NODES = [frozenset(range(8)), frozenset(range(8, 16))]
SERVICE_PID = "$(systemctl show corepin.service --value --property MainPID)"
PROGRAMS = {
    "gnu": "env -u OMP_THREAD_LIMIT OMP_PROC_BIND=true /opt/regions",
    "llvm": "env -u OMP_THREAD_LIMIT LD_PRELOAD=libomp.so.5 /opt/regions",
    "script": "/opt/binds-later",
}
BINDS_LATER = """#!/bin/sh
cpus=$(grep Cpus_allowed_list /proc/self/status | cut -f 2 | tr , - | tr - '\\n')
echo ready
while read -r _; do
    for cpu in $cpus; do taskset -pc "$cpu" $$ > /dev/null || exit; done
    echo 5050
done
"""
# It holds 60 MB. At the end it binds itself to the CPU that MPI gave it, which the job has lost by then.
RANK = """#!/usr/bin/python3 -u
import os, time, zlib
first, data = os.sched_getaffinity(0), os.urandom(1 << 20) * 60
checksum = zlib.crc32(data)
print("ready" if len(first) == 1 else "not bound")
while not os.path.exists("go"):
    time.sleep(1)
os.sched_setaffinity(0, first)
print("intact" if zlib.crc32(data) == checksum else "damaged")
"""


def node_of(cpus):
    (number,) = (number for number, members in enumerate(NODES) if cpus <= members)
    return number


def heap_pages(guest, job):
    """By node."""
    heap = guest.run(f"grep heap /proc/{job.pid}/numa_maps").stdout
    return {int(number): int(pages) for number, pages in re.findall(r" N(\d)=(\d+)", heap)}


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
    cluster = moved[0].id.partition(".")[0]
    assert len(moved) == 4
    pool.wait(lambda: all(list(heap_pages(guest, job)) == [other] for job in moved), "the pages to follow")
    assert guest.run(f"journalctl _PID={SERVICE_PID} | grep -c 'moving job {cluster}[.]'").stdout == "4\n"
    assert {(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(large, *small.values())} == {(0, 1)}


def test_a_job_that_asks_for_a_socket_gets_a_whole_one_on_a_busy_node(pool):
    small = pool.probes(2)
    assert {node_of(job.cpus) for job in small} == {0, 1}
    (large,) = pool.started(pool.submit(probe.using("Sockets(1, 4, 4)")))

    assert (large.cpus in NODES, large.env["COREPIN_THREADS"]) == (True, "4")
    assert {node_of(job.cpus_now()) for job in small} == {1 - node_of(large.cpus)}
    assert pool.finish(large)[0]["ChirpPinStatus"] == "cpuset"


def move(pool, guest, job):
    """A fixed job in the other NUMA node leaves a large one no choice but to take this job's."""
    before = node_of(job.cpus_now())
    with node.policy(guest, excluded_cpus=sorted(NODES[before])):
        fixed = pool.probe(**{"+CpuPlacement": '"fixed"'})
    (large,) = pool.started(pool.submit(probe.using("Sockets(1, 1, 96)", request_memory=512)))
    assert (large.cpus, fixed.cpus_now(), node_of(job.cpus_now())) == (NODES[before], fixed.cpus, 1 - before)
    fixed.release()
    large.release()
    pool.wait(lambda: len(node.status(guest)["jobs"]) == 1, "both jobs to end")


@pytest.mark.test_all("further tests in the guest")
def test_programs_that_bind_to_the_cpus_that_they_once_saw_outlive_moves_and_loans(pool, guest, tmp_path):
    """One set of them starts before a move, and one during a loan. Each region of theirs starts a further thread."""

    def start(name):
        for kind, command in PROGRAMS.items():
            job.run(f"mkfifo {name}-{kind}; {command} 0<> {name}-{kind} > {name}-{kind}.out 2>&1 &")
        pool.wait(lambda: job.run(f"cat {name}-*.out").stdout.count("ready") == len(PROGRAMS), "the programs")

    def run_a_region(*names):
        for name in names:
            regions[name] += 1
            job.run(f"for pipe in {' '.join(f'{name}-{kind}' for kind in PROGRAMS)}; do echo 1<> $pipe; done")
        wanted = "".join(f"ready\n{'5050' * regions[name]}" for name in sorted(regions) for _ in PROGRAMS)
        pool.wait(lambda: job.run("cat *.out").stdout.replace("0\n", "0") == wanted, "the results", still_run)
        (own,) = (entry["cpus"] for entry in node.status(guest)["jobs"] if entry["job"] == job.id)  # after one poll
        assert job.masks_now() == {frozenset(own)}

    def still_run():
        assert set(job.run("cat *.out").stdout.split()) <= {"ready", "5050"}

    subprocess.run(["gcc", "-fopenmp", "-o", tmp_path / "regions", Path(__file__).with_name("regions.c")], check=True)
    guest.write("/opt/regions", (tmp_path / "regions").read_bytes(), mode="755")
    guest.write("/opt/binds-later", BINDS_LATER, mode="755")
    job, regions = pool.probe(transfer_output_files='""'), Counter()  # a pipe cannot be transferred
    start("early")
    move(pool, guest, job)
    run_a_region("early")

    with node.policy(guest, lend_cpus="local"):
        job.run(probe.BUSY.format(2))
        pool.wait(lambda: len(job.cpus_now()) == 2, "a loan")
        start("lent")
        guest.run("pkill --full 'done [b]usy'")
    pool.wait(lambda: len(job.cpus_now()) == 1, "the loan to end")
    run_a_region("early", "lent")
    move(pool, guest, job)
    run_a_region("early", "lent")

    (ad,) = pool.finish(job)
    assert (ad["ExitCode"], ad["ChirpSplit"], ad["ChirpMoves"] >= 1, ad["ChirpCpusBorrowed"] > 0) == (
        0,
        False,
        True,
        True,
    )
    assert 0 <= ad["ChirpRemoteMemoryPercent"] <= 100


@pytest.mark.test_all("further tests in the guest")
def test_bound_mpi_ranks_keep_their_data_through_three_moves_of_which_one_meets_a_full_numa_node(pool, guest):
    guest.write("/opt/rank", RANK, mode="755")
    job = pool.probe(cpus=2, environment="PATH=/usr/bin;HOME=/tmp", request_memory=256)
    job.run("mpirun -np 2 --bind-to hwthread /opt/rank > ranks 2>&1 &")
    pool.wait(lambda: job.run("cat ranks").stdout.count("ready") == 2, "the ranks to fill their memory")
    move(pool, guest, job)
    move(pool, guest, job)

    # The service is shown the other NUMA node as it was just before it filled up, so the pages cannot follow.
    other = 1 - node_of(job.cpus_now())
    directory = f"/sys/devices/system/node/node{other}"
    guest.run(f"cp {directory}/meminfo /srv/meminfo")
    with node.mounted(guest, {f"{directory}/meminfo": "/srv/meminfo"}):
        huge_pages = f"{directory}/hugepages/hugepages-2048kB/nr_hugepages"
        guest.run(f"sync; echo 3 > /proc/sys/vm/drop_caches; echo 1024 > {huge_pages}")
        try:
            guest.run(f"numactl --preferred {other} head -c 300M /dev/zero > /dev/shm/filler")
            move(pool, guest, job)
            third = f"journalctl -t corepin | grep 'job {job.id} .*its own memory' | tail -n +3"
            assert "could not all follow" in pool.wait(lambda: guest.run(third).stdout, "the third migration")
        finally:
            guest.run(f"echo 0 > {huge_pages}; rm /dev/shm/filler")
    job.run("touch go")

    pool.wait(lambda: job.run("cat ranks").stdout.count("intact") == 2, "the ranks to check their memory")
    assert [(ad["ExitCode"], ad["NumJobStarts"], ad["ChirpMoves"]) for ad in pool.finish(job)] == [(0, 1, 3)]
