"""`bind` never confines a job to less memory than its slot was promised."""

import pytest

from plugins.module_utils.service.claims import memory_binding, store
from tests.machines import Machine

FOUR_NODES = Machine(sockets=2, nodes=2, cores=4, threads=1, memory_mb=1000).topology  # two CPUs each


def claim(cpus, memory_mb, bound=()):
    return store.from_fields({"starter": 1, "cpus": cpus, "memory_mb": memory_mb, "memory_nodes": list(bound)})


@pytest.mark.parametrize(
    ("cpus", "memory_mb", "nodes"),
    [([4], 500, [2]), ([4], 1500, [2, 3]), ([0, 6], 100, [0, 3]), ([4], 3500, []), ([4], 0, [])],
)
def test_the_nearest_nodes_that_suffice(cpus, memory_mb, nodes):
    assert memory_binding.nodes_for(claim(cpus, memory_mb), [], FOUR_NODES) == nodes


def test_memory_promised_to_others_is_not_counted_twice():
    assert memory_binding.nodes_for(claim([4], 500), [claim([5], 500, bound=[2])], FOUR_NODES) == [2, 3]


def test_a_node_without_memory_takes_it_from_the_nearest():
    topology = Machine(sockets=2, nodes=2, threads=1, memory_mb={0: 1000, 1: 1000, 2: 0, 3: 1000}).topology

    assert memory_binding.nodes_for(claim([4], 500), [], topology) == [3]


def test_a_bound_job_is_squeezed_by_one_that_may_fill_its_node():
    first, elsewhere = claim([5], 500, bound=[2]), claim([0], 800, bound=[0])

    assert memory_binding.overcommitted([first, elsewhere], FOUR_NODES) == []
    assert memory_binding.overcommitted([first, elsewhere, claim([4], 500, bound=[2, 3])], FOUR_NODES) == [first]


def test_an_unpinned_job_may_fill_any_node():
    assert memory_binding.nodes_for(claim([4], 500), [claim([], 500)], FOUR_NODES) == [2, 3]
