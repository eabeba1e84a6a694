"""Slot layouts and CPU counts, as a real startd builds them."""

from lab.node import per_host


def advertised(pool, host, *names):
    return [tuple(ad.get(name) for name in names) for ad in pool.slots(host)]


def test_a_slot_for_each_socket_and_a_detected_count(pool):
    variables = {
        "execute_node_slots": per_host(big="per_socket", small="partitionable"),
        "execute_node_reserved_cores": per_host(big=2, small=0),
        "execute_node_count_hyperthreads": "no",
        "execute_node_oversubscription": per_host(big=4, small=1.5),
        "execute_node_cpu_count": per_host(big="measured", small="detected"),
        "execute_node_affinity": per_host(big="static", small="native"),
        "execute_node_cgroup_memory_hard_limit": "Memory * 1.25",
    }
    pool.play(**variables)
    pool.restart_startd()

    assert advertised(pool, "big", "Cpus", "PartitionableSlot") == [(44, True), (44, True), (48, True), (48, True)]
    assert set(advertised(pool, "big", "TotalCpus", "CpuSlotsPerCore", "CpuCoresPerSocket")) == {(184, 4, 11)}
    assert advertised(pool, "small", "Cpus", "CpuAffinityMode") == [(24, "native")]
    assert pool["big"].run("condor_config_val -startd CGROUP_MEMORY_LIMIT_POLICY").stdout == "custom\n"
    again = pool.play(**variables)
    assert not any(again.changed.values())
    assert "needs a restart to change" not in again.output
