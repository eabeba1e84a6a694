"""Shared cores and decimal oversubscription, as the jobs themselves see them."""

from collections import Counter
from pathlib import Path

import pytest

from lab import node, probe
from lab.pool import IDLE
from plugins.module_utils import cpulist

EXAMPLE = Path(__file__).parents[3] / "examples" / "submit" / "shared.sub"


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_shared_jobs_keep_to_the_shared_core_and_a_decimal_uses_every_cpu(pool):
    shared, decimal = pool.nodes
    variables = {
        "execute_node_oversubscription": node.per_host(node1=4, node2="1.5"),
        "execute_node_shared_cores": node.per_host(node1=1, node2=0),
        "execute_node_lend_cpus": node.per_host(node1="local", node2="none"),
    }
    threads, cpus = (pool.slots(shared)[0][name] for name in ("CpuThreadsPerCore", "DetectedCpus"))
    with node.site_file(shared, "50-site", "MACHINE_RESOURCE_Widgets = 3\n"):
        output = pool.play(**variables).output
        pool.finish(*pool.started(pool.submit(probe.using("Shared"), on=shared)))  # while the restart is owed
        pool.restart_startd()
        assert [(ad["Cpus"], ad["Widgets"]) for ad in pool.slots(shared)] == [(cpus - threads, 3), (4 * threads, 0)]

    assert "node2: two busy jobs may share a CPU" in output

    whole = pool.probe(on=shared, cpus=cpus - threads)
    (one_too_many,) = pool.submit_probes(on=shared)
    parts = pool.probes(4 * threads - 1, on=shared, **{"+CpuPlacement": '"Shared"'})
    pool.finished(pool.submit(EXAMPLE.read_text(), on=shared))
    core = frozenset(range(cpus)) - whole.cpus
    assert frozenset().union(*(job.cpus for job in parts)) == core
    assert cpulist.parse(pool.access_point.read("/home/alice/shared.out")) <= core
    assert pool.queue(one_too_many)[one_too_many]["JobStatus"] == IDLE

    pool.access_point.run(f"condor_rm {one_too_many}")
    pool.finish(whole)
    *_, last = pool.submit_probes(2, on=shared, **{"+CpuPlacement": '"shared"'})
    jobs = pool.probes(3 * cpus // 2, on=decimal, user="bob", **{"+CpuPlacement": '"shared"'})
    assert sorted(Counter(job.cpus for job in jobs).values()) == [1] * (cpus // 2) + [2] * (cpus // 2)
    assert pool.queue(last)[last]["JobStatus"] == IDLE, "although the ordinary slot is free"
    assert [ad["ChirpPinStatus"] for ad in pool.finish(*jobs)] == ["mask"] * len(jobs)
