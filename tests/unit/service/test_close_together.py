"""What the service does about caches and GPUs with no variable set, and what it tells of them."""

import pytest

from plugins.module_utils.cli import status
from plugins.module_utils.condor import processes
from plugins.module_utils.service.assign import moves
from plugins.module_utils.service.publish import metrics, snapshot
from tests.machines import Machine

DEFAULTS = {"fill": "balance", "make_room": True, "lend_cpus": "gpu_jobs"}
WITH_GPUS = Machine(sockets=2, cores=8, siblings="adjacent", gpus=(0, 0, 1, 1))
CHIPLETS = Machine(l3s=2, cores=8, siblings="adjacent")


def with_gpus(*numbers):
    """The lines of a slot's ad."""
    places = (f'GPUs_G{n} = [ DevicePciBusId = "{WITH_GPUS.topology.gpus[n].pci_address}" ]\n' for n in numbers)
    return f'AssignedGPUs = "{",".join(f"G{n}" for n in numbers)}"\n{"".join(places)}'


def told(node):
    shown = snapshot.of(node.registry)
    return "\n".join(status.describe(shown)), metrics.text(shown, []).splitlines()


@pytest.mark.parametrize("confine", ["cpus", "numa_node", "l3_cache"])
def test_a_job_with_gpus_on_both_sockets_has_cpus_on_both_and_is_not_split(simulate, confine):
    node = simulate(machine=WITH_GPUS, confine=confine, **DEFAULTS)
    job = node.start(16, machine_ad=with_gpus(0, 1, 2, 3))
    node.restart()
    node.poll()
    text, lines = told(node)

    assert [len(node.cpus(job) & socket) for socket in WITH_GPUS.topology.sockets] == [
        8 if confine == "cpus" else 16
    ] * 2
    assert ("beside its GPUs G0, G1, G2, G3" in text, "split" in text) == (True, False)
    assert 'corepin_gpu_jobs{beside="yes"} 1' in lines


@pytest.mark.parametrize(("make_room", "words"), [(True, "beside its GPU G0"), (False, "far from its GPU G0")])
def test_jobs_without_gpus_give_way_beside_a_gpu(simulate, make_room, words):
    node = simulate(machine=WITH_GPUS, **DEFAULTS | {"make_room": make_room})
    for job in [node.start(1) for _ in range(32)]:
        if node.cpus(job) & {20, 21}:
            node.kernel.end(job)
    node.start(2, machine_ad=with_gpus(0))

    assert words in told(node)[0]


def test_only_a_job_with_a_gpu_borrows_within_four_polls_and_it_gives_back(simulate):
    node = simulate(machine=WITH_GPUS, **DEFAULTS)
    plain = node.start(1)
    assert not node.registry.lends, "a node without GPU jobs measures no more than it did"
    training = node.start(1, machine_ad=with_gpus(2))
    for job in plain, training:
        node.keep_busy(job, 1, 1, 1, 1)
    node.poll(4)

    assert (len(node.cpus(plain)), len(node.cpus(training))) == (1, 4)
    assert node.cpus(training) <= WITH_GPUS.topology.sockets[1]
    node.keep_busy(training, 1)
    node.poll(4)
    assert len(node.cpus(training)) == 1


@pytest.mark.parametrize("make_room", [True, False])
def test_a_job_on_a_full_node_gets_one_cache_or_is_told_to_be_split(simulate, make_room):
    node = simulate(machine=CHIPLETS, **DEFAULTS | {"make_room": make_room})
    for job in [node.start(1) for _ in range(16)]:
        if node.cpus(job) & {0, 2, 8, 10}:
            node.kernel.end(job)
    claim = node.start(4).starter
    text, lines = told(node)

    assert len(CHIPLETS.topology.caches_of(node.claims[claim].cpus)) == (1 if make_room else 2)
    assert (" L3 " in text, "split over caches" in text) == (True, not make_room)
    assert f"corepin_split_cache_jobs {int(not make_room)}" in lines


def test_a_home_in_a_cache_outlives_the_service(simulate):
    node = simulate(machine=CHIPLETS, confine="l3_cache", **DEFAULTS)
    job = node.start(2)
    node.restart()
    node.poll()

    assert (node.cpus(job) in CHIPLETS.topology.l3s, node.claims[job.starter].confine) == (True, "l3_cache")
    assert "shares its L3 cache" in told(node)[0]


@pytest.mark.parametrize(("held_mb", "is_moved"), [(100, True), (5000, False)])
def test_a_job_without_a_cgroup_stays_in_its_numa_node_if_it_holds_much_memory(
    simulate, monkeypatch, held_mb, is_moved
):
    node = simulate(**DEFAULTS)
    small = [node.start(1, own_cgroup=False) for _ in range(2)]
    monkeypatch.setattr(processes, "anonymous_bytes", lambda _: held_mb << 20)
    monkeypatch.setattr(moves, "_free_mb", lambda _: {0: 16000, 1: 16000})
    large = node.start(8, own_cgroup=False, mb=1024)

    assert (len(node.registry.topology.nodes_of(node.cpus(large))) == 1) == is_moved
    assert any(node.claims[job.starter].figures.moves for job in small) == is_moved
