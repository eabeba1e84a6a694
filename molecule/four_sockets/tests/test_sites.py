"""Sites' own layouts on a real startd with 32 threads. The default scenario shows what their jobs get."""

import json

import pytest

from lab import node
from plugins.module_utils import paths
from tests.sites import SITES

RESOURCES = ("SlotID", "PartitionableSlot", "TotalSlotCpus", "TotalSlotMemory", "TotalSlotGPUs", "TotalCpus")
HALVES = {"1": [*range(8), *range(16, 24)], "2": [*range(8, 16), *range(24, 32)]}


def slots(pool):
    return sorted(tuple(ad.get(name) for name in RESOURCES) for ad in pool.slots("small"))


@pytest.mark.parametrize(
    ("site", "capacity", "policy", "oversubscription", "outcome"),
    [
        ("overlapping-slot", 32, {"oversubscription": 1, "whole_slots": ["33"]}, None, None),
        ("own-cpu-lists", 32, {"slot_cpus": HALVES}, None, None),
        ("one-gpu", 32, {}, None, None),
        ("headroom", 30, {}, 4, 120),
        ("fixed-size-slots", 32, {}, 2, "only 32 of"),
        ("memory-per-slot", 32, {}, 2, "MEMORY"),
    ],
)
def test_no_variables_keep_the_slots_and_more_cpus_fit_or_are_refused(
    pool, site, capacity, policy, oversubscription, outcome
):
    host = pool["small"]
    host.run(f"rm {node.CONFIG}")
    node.site_startd(pool, host, SITES[site])
    stock = slots(pool)
    assert "needs a restart" not in pool.play(limit=host).output
    pool.restart_startd(host)

    assert slots(pool) == stock
    assert node.status(host)["capacity"] == capacity
    assert policy.items() <= json.loads(host.read(paths.POLICY)).items()
    if not oversubscription:
        return
    before = node.files(host)
    variables = {"execute_node_oversubscription": oversubscription, "execute_node_restart": "peaceful"}
    output = pool.play(limit=host, may_fail=True, **variables).output
    if isinstance(outcome, int):
        pool.wait(lambda: [ad["TotalSlotCpus"] for ad in pool.slots(host)] == [outcome], f"{outcome} slot CPUs")
    else:
        assert outcome in output.partition("Refused:")[2]
        assert node.files(host) == before
