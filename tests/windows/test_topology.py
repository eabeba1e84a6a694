"""win_cpu_topology_facts, down to its call into kernel32.dll."""

from dataclasses import replace

import pytest

from tests.machines import Machine
from tests.windows import winnt

pytestmark = pytest.mark.test_all("Windows")

MACHINES = {
    "one CPU": (Machine(cores=1, threads=1, l3s=0), 64, False),
    "a full group": (Machine(cores=32), 64, False),
    "hybrid": (Machine(cores=8, efficient_cores=16), 64, False),
    "a group for each socket": (Machine(sockets=2, cores=24), 48, False),
    "the same on an older Windows": (Machine(sockets=2, cores=24), 48, True),
    "two nodes in each group": (Machine(sockets=4, nodes=2, cores=32, l3s=4), 64, True),
    "nodes and caches that span groups": (Machine(sockets=2, cores=96), 64, False),
    "a node without CPUs": (Machine(sockets=2, node_ids=[0, 2], memory_mb={0: 1, 1: 1, 2: 1}), 64, False),
}


def renumbered(facts, group_size):
    def walk(value):
        if isinstance(value, dict):
            return {key: walk(each) for key, each in value.items()}
        return list(map(walk, value)) if isinstance(value, list) else value // group_size * 64 + value % group_size

    return {
        key: walk(value) if key.endswith("_cpus") and key != "logical_cpus" else value for key, value in facts.items()
    }


@pytest.mark.parametrize(("machine", "group_size", "legacy"), MACHINES.values(), ids=MACHINES)
def test_the_facts_are_those_of_linux(node, machine, group_size, legacy):
    topology = replace(machine, siblings="adjacent").topology
    node.write("processors", winnt.reply(topology, group_size, legacy))
    distances = topology.distances if len(topology.nodes) == 1 else {}
    expected = replace(topology, source="windows", memory_mb={}, distances=distances).to_facts()
    result = node.run("win_cpu_topology_facts", _ansible_check_mode=True)
    assert result["ansible_facts"] == {"cpu_topology": renumbered(expected, group_size)}
    assert not result["changed"]


def test_an_error_of_windows_is_reported(node):
    (node.root / "processors").unlink()
    assert node.run("win_cpu_topology_facts")["msg"].startswith("Windows does not describe its processors: ")
