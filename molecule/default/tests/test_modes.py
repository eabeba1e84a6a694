"""Each affinity mode, and oversubscription, as the jobs themselves see them."""

from collections import Counter

import pytest

from lab import node
from plugins.module_utils import paths


@pytest.fixture(scope="module")
def cpus(lab_pool):
    return lab_pool.slots()[0]["DetectedCpus"]


def pair_on(pool, host):
    return pool.started([id for user in ("alice", "bob") for id in pool.submit_probes(user=user, on=host)])


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_switching_between_every_pair_of_modes_under_running_jobs(pool, cpus):
    walks = {
        "node1": ["Native", "static", "none", "static", "native", "wrapper"],
        "node2": ["static", "wrapper", "none", "native", "none", "wrapper"],
    }
    long_jobs = pool.started([id for host in pool.nodes for id in pool.submit_probes(on=host)])
    for modes in zip(*walks.values()):
        pool.play(execute_node_affinity=node.per_host(**dict(zip(walks, modes))))
        jobs = pool.started([id for host in pool.nodes for id in pool.submit_probes(user="bob", on=host)])
        for job, beside, mode in zip(jobs, long_jobs, map(str.lower, modes)):
            assert len(job.cpus) == (1 if mode in ("wrapper", "native") else cpus), mode
            assert ("COREPIN_CPUS" in job.env) == job.host.infra.file(paths.COMMAND).exists == (mode == "wrapper")
            assert mode != "wrapper" or job.cpus.isdisjoint(beside.cpus)
        assert [ad["NumJobStarts"] for ad in pool.finish(*jobs)] == [1, 1]

    assert [(ad["ExitCode"], ad["NumJobStarts"]) for ad in pool.finish(*long_jobs)] == [(0, 1)] * 2


@pytest.mark.test_all("rarer kinds of jobs, sites and modes")
def test_static_slots_and_oversubscription(pool, cpus):
    static, shared = pool.nodes
    variables = {
        "execute_node_affinity": node.per_host(node1="static", node2="wrapper"),
        "execute_node_slots": node.per_host(node1="static", node2="keep"),
        "execute_node_oversubscription": node.per_host(node1=1, node2="4"),
    }
    assert f"slot CPUs {cpus} -> {4 * cpus}" in pool.play(**variables).output

    # Until the restart, everything keeps to the slots that the startd has.
    early = pool.probe(on=static), pool.probe(on=shared, cpus=cpus)
    assert [len(job.cpus) for job in early] == [cpus, cpus]
    slots_per_core = pool.slots(shared)[0]["CpuSlotsPerCore"]
    pool.finish(*early)

    pool.restart_startd()
    assert pool.slots(shared)[0]["CpuSlotsPerCore"] == 4 * slots_per_core
    first, second = pair_on(pool, static)
    assert (len(first.cpus), len(second.cpus), first.cpus & second.cpus) == (1, 1, set())

    wide = pool.probe(on=shared, cpus=4)
    assert (len(wide.cpus), wide.env["OMP_NUM_THREADS"]) == (1, "1")
    pool.finish(wide)
    jobs = pool.started([id for user in ("alice", "bob") for id in pool.submit_probes(2 * cpus, user=user, on=shared)])
    assert list(Counter(job.cpus for job in jobs).values()) == [4] * cpus
