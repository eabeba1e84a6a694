"""Each affinity mode, and oversubscription, as the jobs themselves see them."""

from collections import Counter

import pytest

from lab import node


@pytest.fixture(scope="module")
def cpus(lab_pool):
    return lab_pool.slots()[0]["DetectedCpus"]


def pair_on(pool, host):
    return pool.started([id for user in ("alice", "bob") for id in pool.submit_probes(user=user, on=host)])


def test_native_and_none(pool, cpus):
    pool.play(execute_node_affinity=node.per_host(node1="Native", node2="none"))
    native, unpinned = (pair_on(pool, host) for host in pool.nodes)

    assert [len(job.cpus) for job in native] == [1, 1]
    assert native[0].cpus != native[1].cpus
    assert [len(job.cpus) for job in unpinned] == [cpus, cpus]
    assert not any("COREPIN_CPUS" in job.env for job in native + unpinned)
    assert not any(host.infra.file("/usr/local/bin/corepin").exists for host in pool.nodes)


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
    assert not any(pool.play(**variables).changed.values())
