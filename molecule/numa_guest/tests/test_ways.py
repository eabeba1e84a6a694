"""The two ways to pin, with real jobs. Each of the guest's NUMA nodes has 2 GB."""

import re

import pytest

from lab import node, probe
from plugins.module_utils import cpulist

NODES = [frozenset(range(8)), frozenset(range(8, 16))]


@pytest.mark.test_all("further tests in the guest")
def test_jobs_whose_memory_fills_a_numa_node_get_one_each_and_mpi_runs_a_rank_for_each_cpu(pool):
    """In the second case the jobs fill the machine, so each has four cores for its eight CPUs."""
    small = pool.probes(2, request_memory=1200)
    assert sorted(min(job.cpus) // 8 for job in small) == [0, 1]
    pool.finish(*small)

    job, modest = pool.probes(2, cpus=8, environment="PATH=/usr/bin;HOME=/tmp")
    modest.run(probe.BUSY.format(1))
    assert job.cpus in NODES
    assert job.run("mpirun -np 8 echo rank").stdout == "rank\n" * 8
    node.wait_for_figures(pool, modest, 30)
    job.host.run("pkill --full 'done [b]usy'")
    assert 0.4 < pool.finish(modest)[0]["ChirpCpusWanted"] < 1.3, "it used one of its eight"
    assert re.search(r"It left CPUs idle.*request_cpus = [1-4]\n$", pool.explanation(modest), re.DOTALL)


@pytest.mark.test_all("further tests in the guest")
def test_jobs_that_share_numa_nodes_are_never_split_cannot_leave_and_get_time_by_their_size(pool, guest):
    def used(job):
        return int(guest.run(f"head -n 1 {job.limits}/cpu.stat").stdout.split()[1])

    own = pool.probe(cpus=5)
    with node.policy(guest, confine="numa_node"):
        other, last = pool.probe(cpus=5), pool.probe(cpus=4, user="bob")
    assert (other.cpus in NODES, last.cpus in NODES, own.cpus_now()) == (True, True, own.cpus)
    assert cpulist.parse(last.run(probe.WIDEST_MASK).stdout) == last.cpus
    assert "shares its NUMA node" in guest.run("corepin status --quick").stdout
    pool.finish(own, other)

    # The emulator has one real CPU, so both jobs are kept to one CPU of their home.
    with node.policy(guest, confine="numa_node", excluded_cpus=sorted(set(range(16)) - last.cpus)):
        greedy = pool.probe()
    for job, processes in (greedy, 3), (last, 1):
        job.run(f"taskset -pc {min(last.cpus)} $$; {probe.BUSY.format(processes)}")
    before = used(greedy), used(last)
    pool.wait(lambda: used(last) - before[1] > 4e6, "some seconds of work")
    ratio = (used(greedy) - before[0]) / (used(last) - before[1])
    guest.run("pkill --full 'done [b]usy'")

    assert 0.15 < ratio < 0.4, "one slot CPU beside four"
    assert pool.finish(last)[0]["ChirpPinStatus"] == "cpuset; shares its NUMA node"


@pytest.mark.test_all("further tests in the guest")
def test_the_copies_of_a_measurement_have_the_masks_that_the_service_gives(pool, guest):
    """The emulator is so slow that the daemons alone could look busy, so a namespace hides them."""
    job = "grep Cpus_allowed_list /proc/self/status >> /tmp/masks; sleep 0.5"
    measure = f"corepin measure --json --cpus 3 --load 60% --seconds 60 -- sh -c '{job}'"
    result = guest.run(f"unshare --pid --fork --mount-proc {measure}").json()
    seen = guest.run("cut -f 2 /tmp/masks; rm /tmp/masks").stdout.split()

    assert set(seen) == {mask for masks in result["masks"].values() for mask in masks}
    for way, policy in {"balance": {}, "pack": {"fill": "pack"}, "numa_node": {"confine": "numa_node"}}.items():
        with node.policy(guest, **policy):
            jobs = pool.probes(3, cpus=3)
        assert sorted(cpulist.render(job.cpus) for job in jobs) == sorted(result["masks"][way])
        pool.finish(*jobs)
