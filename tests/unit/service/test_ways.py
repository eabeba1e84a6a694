"""The two ways to pin in the service, and jobs' memory. The kernel is simulated."""

import json

import pytest

from plugins.module_utils.cli import status
from plugins.module_utils.service.publish import metrics, snapshot
from tests.simulated_node import MACHINE

NODES = [frozenset(range(8)), frozenset(range(8, 16))]
NODE_MB = MACHINE.topology.memory_mb[0]


def cores(cpus):
    return len({cpu // 2 for cpu in cpus})


def told(node, size, **options):
    reply = node.ask("claim", node.kernel.start(size, **options).pids[0])
    return {words[1]: words[-1] for words in map(str.split, reply) if words[0] != "mask"}


def change(node, **policy):
    node.policy_file.write_text(json.dumps({**json.loads(node.policy_file.read_text()), **policy}))


@pytest.mark.parametrize(("ad", "expected"), [("", 4), ('CpuPlacement = "compact"\n', 2), ("CpuMaxSockets = 1\n", 2)])
def test_a_balanced_job_has_a_core_for_each_cpu_unless_it_asks_otherwise(simulate, ad, expected):
    node = simulate(fill="balance")

    assert cores(node.cpus(node.start(4, ad=ad))) == expected


@pytest.mark.parametrize("policy", [{"fill": "pack"}, {"fill": "balance"}, {"confine": "numa_node"}])
def test_the_thread_count_does_not_depend_on_the_way(simulate, policy):
    assert told(simulate(**policy), 4)["COREPIN_THREADS"] == "2"


@pytest.mark.parametrize("policy", [{"fill": "balance"}, {"confine": "numa_node"}])
def test_jobs_go_where_their_memory_fits_and_a_larger_one_is_not_split(simulate, policy):
    node = simulate(**policy)
    jobs = [node.start(2, mb=NODE_MB * 2 // 3) for _ in range(2)]
    assert sorted(MACHINE.topology.nodes_of(node.cpus(job)) for job in jobs) == [[0], [1]]

    for job in jobs:
        node.kernel.end(job)
    node.start(4, mb=NODE_MB * 3 // 2)
    shown = snapshot.of(node.registry)
    (job,) = shown.jobs
    assert (job.numa_nodes, job.split, job.for_memory) == ([0, 1], False, True)
    assert f"{NODE_MB * 3 // 4} of {NODE_MB} MiB in NUMA node 1" in "".join(status.describe(shown))
    assert f'corepin_promised_memory_bytes{{numa_node="1"}} {NODE_MB * 3 // 4 << 20}' in metrics.text(shown, [])


@pytest.mark.parametrize("own_cgroup", [True, False], ids=["cpusets", "masks"])
def test_no_job_is_split_on_a_fragmented_node_and_homes_outlive_the_service(simulate, own_cgroup):
    node = simulate(confine="numa_node", make_room=True)
    jobs = [node.start(size, own_cgroup=own_cgroup) for size in (6, 6, 4)]
    node.restart()
    node.poll(2)

    assert all(node.cpus(job) in NODES for job in jobs)
    assert (node.registry.allocator.free_shares, node.registry.counters.moves) == (0, 0)


def test_a_job_with_a_home_keeps_its_thread_variables_and_gets_a_quota_of_its_size(simulate):
    node = simulate(confine="numa_node", oversubscription=4, cpu_quota=True, thread_variables=["OMP_NUM_THREADS"])

    assert "OMP_NUM_THREADS" not in told(node, 2)
    assert [claim.confinement.quota_us for claim in node.claims.values()] == [50_000]


def test_a_change_of_the_way_leaves_running_jobs_as_they_are(simulate):
    node = simulate()
    own = node.start(2)
    change(node, confine="numa_node")
    sharing = node.start(2)
    change(node, confine="cpus", fill="balance")
    node.poll(2)

    assert (node.cpus(own), node.cpus(sharing) in NODES, len(node.cpus(node.start(2)))) == ({0, 1}, True, 2)


def test_the_busiest_job_of_a_crowded_home_spills_and_comes_back(simulate):
    node = simulate(confine="numa_node", lend_cpus="anywhere")
    job = node.start(6)
    node.keep_busy(job, *[1] * 6)
    node.poll(2)
    assert node.cpus(job) == NODES[0] | NODES[1]

    node.keep_busy(job, 1)
    node.poll(4)
    assert node.cpus(job) in NODES


def test_a_job_whose_home_goes_offline_gets_another(simulate):
    node = simulate(confine="numa_node")
    node.start(4)
    job = node.start(2)
    assert node.cpus(job) == NODES[1]
    node.set_online(NODES[0])
    node.poll()

    assert node.claims[job.starter].cpus == sorted(NODES[0])


@pytest.mark.parametrize(
    ("size", "ad", "is_told"), [(4, "", False), (8, "", True), (8, 'Environment = "PRTE_MCA_rmaps_x=1"\n', False)]
)
def test_open_mpi_may_start_a_rank_for_each_cpu_unless_the_job_has_settings_of_its_own(simulate, size, ad, is_told):
    assert ("OMPI_MCA_rmaps_base_oversubscribe" in told(simulate(fill="balance"), size, ad=ad)) == is_told
