"""What a job's history tells when its run is cut short. The scenarios with masks and with cpusets both link to this."""

import re

import pytest

from lab import node, probe


@pytest.mark.test_all("long waits, and large numbers of jobs")
def test_a_jobs_history_tells_what_it_wanted_however_it_ends(pool):
    """The greedy job is removed after its service has restarted. The other is evicted, and is idle in its next run."""
    own, sharing = pool.nodes[0], pool.nodes[-1]
    greedy = pool.probe(on=own)
    greedy.run(probe.BUSY.format(3))
    with node.policy(sharing, confine="numa_node"):
        evicted = pool.probe(on=sharing)
        evicted.run(probe.BUSY.format(1))
        own.run("systemctl restart corepin.service && corepin check --wait 120")
        for job in greedy, evicted:
            node.wait_for_figures(pool, job, 20)
        sharing.run(f"rm -r {probe.DIRECTORY}/{evicted.id}/report")
        pool.access_point.run(f"condor_rm {greedy.id} && condor_vacate_job {evicted.id}")
        (again,) = pool.started([evicted.id])
        node.wait_for_figures(pool, again, 10)
    removed, second_run = pool.finished([greedy.id])[0], pool.finish(again)[0]

    assert (removed["ChirpCpusWanted"], removed["ChirpPeakThreads"] >= 3) == (pytest.approx(2.7, abs=0.5), True)
    assert re.search(r"was removed\..*so it waited for [12]\.", pool.explanation(greedy), re.DOTALL)
    assert (second_run["ChirpCpusWanted"] < 0.3, second_run["ChirpCpusBorrowed"]) == (True, 0)
    assert second_run["ChirpPinStatus"] == f"{'cpuset' if own.name == 'guest' else 'mask'}; shares its NUMA node"
    assert re.search(r"started 2 times.*shared its NUMA node.*It wanted 0\.[0-2]", pool.explanation(again), re.DOTALL)
