"""What both sources must read from the same files."""

import json
import shutil
from dataclasses import replace

import pytest

from plugins.module_utils.topology import hwloc, sysfs
from plugins.module_utils.topology.model import Topology, TopologyError
from plugins.module_utils.topology.sources import discover
from tests.machines import BUILT, CAPTURES, CPU_DIR, NODE_DIR, Machine, write_files

needs_hwloc = pytest.mark.skipif(not hwloc.find_lstopo(), reason="hwloc is not installed")


@pytest.fixture(params=["sysfs", pytest.param("hwloc", marks=needs_hwloc)])
def read(request):
    def read(root):
        topology = discover(request.param, str(root))
        assert topology.source == request.param
        return replace(topology, source="")

    return read


def overwrite(root, pattern, value):
    """Sets every file that matches to `value(cpu)`."""
    paths = list(root.glob(f"{CPU_DIR}/cpu*/{pattern}"))
    assert paths
    for path in paths:
        path.write_text(f"{value(int(path.relative_to(root / CPU_DIR).parts[0][3:]))}\n")


def remove(root, *patterns):
    for pattern in patterns:
        paths = list(root.glob(pattern))
        assert paths
        for path in paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize("name", BUILT)
def test_built_machine(read, tmp_path, name):
    assert read(BUILT[name].write(tmp_path)) == BUILT[name].topology


@pytest.mark.parametrize("name", CAPTURES)
def test_captured_machine(tmp_path, name):
    root, expected = str(CAPTURES[name].write(tmp_path)), CAPTURES[name].expected
    topology = sysfs.read(root)
    facts = topology.to_facts()
    assert {key: facts[key] for key in expected} == expected
    if hwloc.find_lstopo():
        assert hwloc.read(root) == replace(topology, source="hwloc")


@pytest.mark.parametrize("name", BUILT)
def test_facts_hold_the_whole_topology(name):
    topology = BUILT[name].topology
    assert Topology.from_facts(json.loads(json.dumps(topology.to_facts()))) == topology


@pytest.mark.parametrize("core_id", [lambda cpu: cpu % 2, lambda cpu: 0], ids=["over sockets", "within one"])
def test_repeated_core_ids(read, tmp_path, core_id):
    root = Machine(sockets=2, cores=2).write(tmp_path)
    overwrite(root, "topology/core_id", core_id)
    assert read(root).to_facts()["core_cpus"] == [[0, 4], [1, 5], [2, 6], [3, 7]]


@pytest.mark.parametrize("ids", [(36, 8442), (-1, -1)])
def test_odd_package_ids(read, tmp_path, ids):
    root = Machine(sockets=2, cores=2, threads=1).write(tmp_path)
    overwrite(root, "topology/physical_package_id", lambda cpu: ids[cpu // 2])
    assert read(root).to_facts()["socket_cpus"] == [[0, 1], [2, 3]]


def test_cores_with_different_thread_counts(read, tmp_path):
    facts = read(BUILT["hybrid"].write(tmp_path)).to_facts()
    assert (facts["physical_cores"], facts["logical_cpus"], facts["threads_per_core"]) == (12, 16, 2)
    assert facts["core_kind_cpus"] == [list(range(8)), list(range(8, 16))]


@pytest.mark.parametrize(("family", "cores"), [(21, 4), (23, 2)])
def test_a_bulldozer_module_is_two_cores(read, tmp_path, family, cores):
    root = Machine(cores=2, siblings="adjacent").write(tmp_path)
    overwrite(root, "topology/core_id", lambda cpu: cpu)
    cpuinfo = f"processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: {family}\n"
    write_files(root, {"proc/cpuinfo": cpuinfo, "proc/hwloc-nofile-info": "Architecture: x86_64"})
    assert len(read(root).cores) == cores


@pytest.mark.parametrize(
    ("parts", "kinds"),
    [(["0xd0c"] * 4, []), (["0xd05", "0xd05", "0xd41", "0xd41"], [[2, 3], [0, 1]])],
    ids=["one design", "big and little"],
)
def test_arm(read, tmp_path, parts, kinds):
    root = Machine(cores=4, threads=1).write(tmp_path)
    records = (f"processor\t: {cpu}\nCPU implementer\t: 0x41\nCPU part\t: {part}\n" for cpu, part in enumerate(parts))
    write_files(root, {"proc/cpuinfo": "\n".join(records)})
    write_files(root / CPU_DIR, {f"cpu{cpu}/cpu_capacity": size for cpu, size in enumerate([700, 720, 1000, 1024])})
    facts = read(root).to_facts()
    assert (facts["sockets"], facts["physical_cores"], facts["logical_cpus"]) == (1, 4, 4)
    assert facts["core_kind_cpus"] == kinds


def test_favoured_cores_are_not_a_kind(read, tmp_path):
    root = Machine(cores=4, threads=1).write(tmp_path)
    speeds = [5_300_000, 5_300_000, 4_000_000, 4_000_000]
    write_files(root / CPU_DIR, {f"cpu{cpu}/cpufreq/cpuinfo_max_freq": speed for cpu, speed in enumerate(speeds)})
    assert read(root).kinds == ()


def test_a_hybrid_chip_with_one_kind_online(read, tmp_path):
    root = Machine(cores=2, threads=1, efficient_cores=2, offline="2-3").write(tmp_path)
    write_files(root, {"sys/devices/cpu_core/cpus": "0-1", "sys/devices/cpu_atom/cpus": "2-3"})
    assert read(root).kinds == ()


def test_a_hybrid_chip_under_an_old_kernel(read, tmp_path):
    root = Machine(cores=1, efficient_cores=4, siblings="adjacent").write(tmp_path)
    remove(root, "sys/devices/cpu_*")
    overwrite(root, "cache/index1/shared_cpu_map", lambda cpu: "03" if cpu < 2 else "3c")
    assert read(root).kinds == ({0, 1}, {2, 3, 4, 5})


def test_a_cpuset_narrows_only_the_allowed_cpus(read, tmp_path):
    facts = read(Machine(cores=8, allowed="4-7").write(tmp_path)).to_facts()
    assert (facts["logical_cpus"], facts["allowed_cpus"]) == (16, [4, 5, 6, 7])


@pytest.mark.parametrize("summary", [True, False], ids=["with cpu/online", "without"])
def test_sets_that_still_name_offline_cpus(read, tmp_path, summary):
    machine = Machine(sockets=2, cores=2, isolated="0-1", allowed="0-6", gpus=(0,))
    root = machine.write(tmp_path)
    write_files(root / CPU_DIR, {"online": "1-4,6-7", "cpu0/online": 0, "cpu5/online": 0})
    if not summary:
        remove(root, f"{CPU_DIR}/online")
    topology = read(root)
    assert topology.cores == ({1}, {2, 6}, {3, 7}, {4})
    assert topology == replace(machine, offline="0,5").topology


def test_sparse_node_ids_and_nodes_without_cpus(read, tmp_path):
    root = Machine(sockets=2, cores=1, node_ids=(0, 8), memory_mb={0: 64, 8: 32, 250: 16}).write(tmp_path)
    facts = read(root).to_facts()
    assert (facts["numa_nodes"], facts["numa_cpus"]) == (2, {"0": [0, 2], "8": [1, 3]})
    assert facts["numa_memory_mb"] == {"0": 64, "8": 32, "250": 16}
    assert facts["numa_distances"]["8"] == {"0": 21, "8": 10, "250": 40}


def test_nearby_memory_does_not_get_a_nodes_cpus(read, tmp_path):
    root = Machine(sockets=2, cores=1, node_ids=(1, 2), memory_mb={0: 16, 1: 64, 2: 64}).write(tmp_path)
    rows = ["10 14 30", "14 10 21", "30 21 10"]
    write_files(root / NODE_DIR, {f"node{node}/distance": row for node, row in enumerate(rows)})
    assert read(root).nodes == {1: {0, 2}, 2: {1, 3}}


def test_emulated_nodes_do_not_share_cpus(read, tmp_path):
    root = Machine(cores=1, memory_mb={0: 64, 1: 64}).write(tmp_path)
    write_files(root / NODE_DIR, {"node1/cpumap": "3"})
    topology = read(root)
    assert (topology.nodes, topology.memory_mb) == ({0: {0, 1}}, {0: 64, 1: 64})


def test_no_node_directory(read, tmp_path):
    root = Machine(sockets=2, cores=1, memory_mb=64).write(tmp_path)
    remove(root, NODE_DIR)
    topology = read(root)
    assert (topology.nodes, topology.memory_mb, topology.distances) == ({0: {0, 1, 2, 3}}, {0: 128}, {0: {0: 10}})


def test_cpus_in_no_node_are_one_more_domain(read, tmp_path):
    root = Machine(sockets=2, cores=1).write(tmp_path)
    remove(root, f"{NODE_DIR}/node1")
    write_files(root / NODE_DIR, {"online": "0"})
    topology = read(root)
    assert (topology.nodes, topology.numa_domains) == ({0: {0, 2}}, ({0, 2}, {1, 3}))


def test_a_node_with_cpus_and_no_memory(read, tmp_path):
    topology = read(Machine(sockets=2, nodes=2, cores=2, memory_mb={0: 64, 2: 64}).write(tmp_path))
    assert (topology.nodes[3], topology.memory_mb[3]) == ({3, 7}, 0)
    assert topology.distances[3] == {0: 21, 1: 21, 2: 12, 3: 10}


@pytest.mark.parametrize(("name", "nodes", "l3s"), [("l3-over-two-nodes", 4, 2), ("eight-l3s", 2, 16), ("no-l3", 2, 0)])
def test_l3s_and_nodes_are_independent(read, tmp_path, name, nodes, l3s):
    topology = read(BUILT[name].write(tmp_path))
    assert (len(topology.nodes), len(topology.l3s)) == (nodes, l3s)


def test_a_cache_is_known_by_its_level(read, tmp_path):
    root = Machine(cores=2).write(tmp_path)
    for cache in root.glob(f"{CPU_DIR}/cpu*/cache"):
        (cache / "index1").rename(cache / "index3")
    assert read(root).l3s == ({0, 1, 2, 3},)


@pytest.mark.parametrize("mask", ["ff,fff00000\n", "000000ff,fff00000\n\0", "0,00000000,000000ff,fff00000"])
def test_mask_spellings(read, tmp_path, mask):
    root = Machine(sockets=2, cores=20, threads=1).write(tmp_path)
    (root / NODE_DIR / "node1/cpumap").write_text(mask)
    assert read(root).nodes[1] == set(range(20, 40))


def test_masks_with_empty_words(read, tmp_path):
    machine = Machine(sockets=2, cores=48)  # hwloc writes the core of CPUs 0 and 96 as 0x1,,,0x1
    assert read(machine.write(tmp_path)) == machine.topology


def test_an_old_kernels_file_names(read, tmp_path):
    root = BUILT["two-socket"].write(tmp_path)
    remove(root, "**/*list", "**/core_cpus", "**/package_cpus", "**/online", "**/isolated")
    assert read(root) == BUILT["two-socket"].topology


def test_sysfs_reads_lists_where_masks_are_missing(tmp_path):
    root = BUILT["two-socket"].write(tmp_path)
    remove(root, "**/*_cpus", "**/*_siblings", "**/*map")
    assert sysfs.read(str(root)) == replace(BUILT["two-socket"].topology, source="sysfs")


@pytest.mark.parametrize(
    ("pci_class", "vendor", "device", "count"),
    [
        pytest.param("0x030000", "0x10de", "0x2684", 1, id="GeForce"),
        pytest.param("0x038000", "0x8086", "0x0bd5", 1, id="Intel Max"),
        pytest.param("0x120000", "0x1002", "0x74a1", 1, id="Instinct"),
        pytest.param("0x030000", "0x1a03", "0x2000", 0, id="ASPEED console"),
        pytest.param("0x030000", "0x102b", "0x0536", 0, id="Matrox console"),
        pytest.param("0x030000", "0x1002", "0x515e", 0, id="ATI console"),
        pytest.param("0x040300", "0x10de", "0x22ba", 0, id="a GPU's audio"),
    ],
)
def test_what_counts_as_a_gpu(read, tmp_path, pci_class, vendor, device, count):
    root = Machine(gpus=(0,)).write(tmp_path)
    write_files(root / "sys/bus/pci/devices/0000:40:00.0", {"class": pci_class, "vendor": vendor, "device": device})
    assert len(read(root).gpus) == count


@pytest.mark.parametrize(
    ("pattern", "value", "message"),
    [
        ("topology/core_cpus", lambda cpu: 0, "finds no core for CPUs 0-1"),
        ("topology/package_cpus", lambda cpu: 1, "finds no socket for CPUs 1"),
    ],
)
def test_missing_groups_are_not_guessed(read, tmp_path, pattern, value, message):
    root = Machine(cores=2, threads=1, l3s=0).write(tmp_path)
    overwrite(root, pattern, value)
    with pytest.raises(TopologyError, match=message):
        read(root)


def test_an_empty_sysroot(read, tmp_path):
    with pytest.raises(TopologyError, match=str(tmp_path)):
        read(tmp_path)


def test_a_cpuset_with_no_online_cpu(read, tmp_path):
    with pytest.raises(TopologyError):
        read(Machine(allowed="40-47").write(tmp_path))


def test_huge_pages_of_every_size(read, tmp_path):
    root = Machine(sockets=2, cores=1, memory_mb=4096).write(tmp_path)
    pools = {"node0/hugepages/hugepages-2048kB": 10, "node0/hugepages/hugepages-1048576kB": 2}
    pools["node1/hugepages/hugepages-2048kB"] = 0
    write_files(root / NODE_DIR, {f"{pool}/nr_hugepages": pages for pool, pages in pools.items()})
    topology = read(root)
    assert topology.to_facts()["numa_huge_pages_mb"] == {"0": 2068}
    assert Topology.from_facts(topology.to_facts()) == topology
    assert [topology.ordinary_memory_mb(node) for node in (0, 1)] == [2028, 4096]


def test_huge_pages_from_meminfo_alone(read, tmp_path):
    root = Machine(sockets=2, cores=1).write(tmp_path)
    write_files(root / NODE_DIR, {"node1/meminfo": "Node 1 MemTotal: 65536 kB\nNode 1 HugePages_Total: 8"})
    write_files(root, {"proc/meminfo": "MemTotal: 65536 kB\nHugepagesize: 2048 kB\nHugetlb: 16384 kB"})
    assert read(root).huge_pages_mb == {1: 16}
    remove(root, NODE_DIR)
    assert read(root).huge_pages_mb == {0: 16}
