"""Loans and moves on nodes that have masks only, and what the job's history then says."""

import re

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
    node.status(host)  # This makes the service send the move to the starter.
    (ad,) = pool.finish(job)

    assert (ad["ChirpMoves"], ad["ChirpCpusBorrowed"] > 0, ad["ChirpSplit"]) == (1, True, False)
    assert re.search(r"It borrowed .*moved to other CPUs once\.", pool.explanation(job), re.DOTALL)
