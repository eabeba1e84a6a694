import pytest

from plugins.module_utils import cpulist
from plugins.module_utils.analysis.measurement import ways
from plugins.module_utils.analysis.measurement.settings import Settings, parse_load
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.plan.options import Options
from tests.machines import Machine

TOPOLOGY = Machine(sockets=2, cores=4, threads=2, siblings="adjacent").topology


def masks(size, copies, cpus=range(16), **options):
    found = ways.masks(CpuAllocator(TOPOLOGY, cpus, **options), size, copies)
    return {way: " ".join(map(cpulist.render, each)) for way, each in found.items()}


def test_the_five_ways_on_a_half_full_machine():
    assert masks(4, 2) == {
        "unpinned": "0-15 0-15",
        "htcondor": "0-3 4-7",
        "balance": "0,2,4,6 8,10,12,14",
        "numa_node": "0-7 8-15",
        "pack": "0-3 4-7",
    }


def test_where_cores_are_counted_a_copy_of_ours_has_both_threads():
    found = masks(2, 2, whole_cores=True)

    assert (found["htcondor"], found["pack"]) == ("0-1 2-3", "0-3 4-7")


def test_no_way_leaves_the_cpus_that_it_is_given():
    assert masks(6, 1, cpus=range(2, 8)) == dict.fromkeys([*ways.STOCK, "balance", "numa_node", "pack"], "2-7")


def test_homes_are_compared_with_and_without_spilling_where_that_changes_a_mask():
    topology = Machine(sockets=2, l3s=2, cores=6).topology  # four caches of three cores
    found = ways.masks(CpuAllocator(topology, topology.online), 2, 6)
    widest = {way: max(map(len, found[way])) for way in ways.OURS if way in found}

    assert widest == {
        "balance": 2,
        "numa_node": 12,
        "pack": 2,
        "l3_cache": 6,
        "l3_cache+local": 12,
        "l3_cache+anywhere": 24,
    }


def test_an_odd_copy_spills_from_its_numa_node():
    assert masks(2, 3)["numa_node"] == "0-7 0-7 8-15"
    assert "numa_node+anywhere" not in masks(2, 3)
    assert masks(3, 3)["numa_node+anywhere"] == "0-7 0-15 8-15"


@pytest.mark.parametrize("way", ways.OURS)
def test_the_lines_for_group_vars_set_that_way(way):
    given = {name.removeprefix("execute_node_"): value for name, value in ways.group_vars(way).items()}
    options = Options.read(given)

    assert (options.confine, options.fill) == ways.OURS[way][:2]
    assert given.get("lend_cpus") == ways.OURS[way].lend


@pytest.mark.parametrize(
    ("settings", "slot_cpus", "expected"),
    [
        (Settings(), 64, (8, 8)),
        (Settings(), 4, (2, 2)),
        (Settings(), 1, (1, 1)),
        (Settings(cpus=1, load=0.29), 100, (1, 29)),
        (Settings(cpus=8, load=0.1), 20, (8, 1)),
    ],
)
def test_size_and_number_of_copies(settings, slot_cpus, expected):
    assert settings.size_and_copies(slot_cpus) == expected


@pytest.mark.parametrize("text", ["50%", " 50 % ", "50", "0.5", ".5"])
def test_a_half_in_each_spelling(text):
    assert parse_load(text) == 0.5


@pytest.mark.parametrize("text", ["0", "0%", "101", "1.5", "-1", "nan", "half", "0,5", ""])
def test_a_load_that_is_no_share_is_refused(text):
    with pytest.raises(ValueError, match="such as 75% or"):
        parse_load(text)


@pytest.mark.parametrize("command", ["run 'a b' 3", ["run", "a b", 3]])
def test_the_playbooks_command_is_a_line_or_a_list(command):
    assert Settings.of_module({"command": command, "load": "1"}).command == ["run", "a b", "3"]
