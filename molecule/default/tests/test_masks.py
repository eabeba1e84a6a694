"""Loans, moves and homes on nodes that have masks only, and what the jobs' histories then say."""

import pytest

from lab import node, probe

STOP_WORK = "pkill --full 'done [b]usy'"


def test_a_job_borrows_gives_back_and_is_moved(pool):
    host = pool["node1"]
    everything = frozenset(range(pool.slots(host)[0]["DetectedCpus"]))
    with node.policy(host, lend_cpus="local", excluded_cpus=sorted(everything - {0, 1})):
        job = pool.probe(on=host)
        job.run(probe.BUSY.format(2))
        pool.wait(lambda: job.cpus_now() == {0, 1}, "a loan")
        node.wait_for_figures(pool, job, 15)
        owner = pool.probe(on=host, **{"+CpuPlacement": '"fixed"'})
        assert job.cpus_now() == job.cpus == {0, 1} - owner.cpus
        host.run(STOP_WORK)
        pool.finish(owner)

    with node.policy(host, excluded_cpus=sorted(everything - job.cpus)):
        fixed = pool.probe(on=host, **{"+CpuPlacement": '"fixed"'})
        assert fixed.cpus == job.cpus
    pool.wait(lambda: job.cpus_now().isdisjoint(fixed.cpus), "a move")
    host.run("sleep 6")
    (ad,) = pool.finish(job)

    assert (ad["ChirpMoves"], ad["ChirpCpusBorrowed"] > 0, ad["ChirpSplit"]) == (1, True, False)


def test_a_jobs_history_tells_what_it_wanted_however_it_ends(pool):
    """The greedy job is removed after its service has restarted. The other is evicted, and is idle in its next run."""
    own, sharing = pool.nodes
    with node.policy(sharing, confine="numa_node"):
        greedy, evicted = pool.probe(on=own), pool.probe(on=sharing)
        greedy.run(probe.BUSY.format(3))
        evicted.run(probe.BUSY.format(1))
        own.run("systemctl restart corepin.service && corepin check --wait 60")
        for job in greedy, evicted:
            node.wait_for_figures(pool, job, 20)
        sharing.run(f"rm -r {probe.DIRECTORY}/{evicted.id}/report")
        pool.access_point.run(f"condor_rm {greedy.id} && condor_vacate_job {evicted.id}")
        (again,) = pool.started([evicted.id])
        node.wait_for_figures(pool, again, 4)
    removed, second_run = pool.finished([greedy.id])[0], pool.finish(again)[0]

    assert (removed["ChirpCpusWanted"], removed["ChirpPeakThreads"] >= 3) == (pytest.approx(2.7, abs=0.5), True)
    assert (second_run["ChirpCpusWanted"] < 0.3, second_run["ChirpCpusBorrowed"]) == (True, 0)
    assert second_run["ChirpPinStatus"] == "mask; shares its NUMA node"
