"""Which slot gets which GPU. A real startd builds such slots in the scenario four_sockets."""

import pytest

from plugins.module_utils.condor.classad import Ad
from plugins.module_utils.plan import planner
from plugins.module_utils.plan.options import Options
from plugins.module_utils.plan.site import Gpus, Site
from plugins.module_utils.service.jobs import gpus
from plugins.module_utils.topology import pci
from tests.machines import Machine

TOPOLOGY = Machine(sockets=2, nodes=2, cores=4, gpus=(3, 3, 0)).topology
ADDRESSES = dict(zip("abc", (gpu.pci_address for gpu in TOPOLOGY.gpus)))


def plan(ids, have_uuids=True, **options):
    uuids = {id: f"uuid-{id}" for id in ids if have_uuids}
    return planner.plan(TOPOLOGY, Options.read(options), Site(gpus=Gpus(tuple(ids), ADDRESSES, uuids)))


@pytest.mark.parametrize(
    ("ids", "options", "expected"),
    [
        ("abc", {"slots": "per_numa"}, ["c", "", "", "ab"]),
        ("abc", {"slots": "per_socket"}, ["c", "ab"]),
        ("xabcyz", {"slots": "per_socket"}, ["cxy", "abz"]),
        ("ac", {"slots": "per_numa", "reserved_cpus": sorted(TOPOLOGY.nodes[3])}, ["c", "", "a"]),
        ("ac", {"slots": "per_socket", "shared_cores": 1, "oversubscription": 2}, ["c", "a", None]),
        ("abc", {}, [None]),
    ],
)
def test_each_gpu_goes_once_to_its_own_node_or_else_the_nearest_or_the_emptiest(ids, options, expected):
    assert [slot.gpus if slot.gpus is None else "".join(slot.gpus) for slot in plan(ids, **options).slots] == expected


def test_gpus_that_a_slot_cannot_ask_for_are_left_to_htcondor_with_a_warning():
    planned = plan("abc", have_uuids=False, slots="per_numa")

    assert (planned.gpu_guard, planned.slots[0].gpus) == ("", None)
    assert "without regard to their NUMA nodes" in planned.warnings[-1]


def test_a_mig_instance_is_placed_by_the_address_that_the_run_found():
    ad = Ad('AssignedGPUs = "MIG-1"\nGPUs_MIG_1 = [ Id = "MIG-1" ]')

    assert gpus.addresses(ad, {"MIG-1": ADDRESSES["a"]}) == [pci.address_in(ADDRESSES["a"])]
    assert gpus.addresses(ad, {}) == []


def test_a_slots_gpus_come_after_a_comma_where_newer_releases_look_for_them():
    resources = plan("abc", slots="per_numa").settings["SLOT_TYPE_1"]

    assert [len(part.split()) for part in resources.split(",")] == [1, 1, 1]
