"""The sentence of `corepin status JOB`, and the counts that a node tells."""

from dataclasses import replace

import pytest

from plugins.module_utils.service.measure import advice
from plugins.module_utils.service.publish import slot_attributes
from plugins.module_utils.service.support.status import NodeStatus, Usage
from tests.fleet import job, status


@pytest.mark.parametrize(
    ("claim", "policy", "usage", "expected"),
    [
        (job("1", [0]), {}, (1, 7, 8, 0), "runs 8 threads on 1 CPU; ask for 8"),
        (job("1", [0], [0] * 4), {"oversubscription": 4}, (1, 1, 2, 0), "runs 2 threads on 1 CPU; ask for 8"),
        (job("1", [0, 8], [0]), {"whole_cores": True}, (2, 6, 8, 0), "runs 8 threads on 2 CPUs; ask for 4"),
        (
            job("1", [0]),
            {"oversubscription": 4},
            (0.3, 0.7, 1, 0),
            "shares its CPUs with other jobs, 4 to a thread; ask for 4",
        ),
        (job("1", [0], quota_us=25000), {"oversubscription": 4}, (0.25, 0.7, 1, 0), "is capped at 0.25 of a CPU"),
        (job("1", [0], [0, 0]), {}, (0.5, 0.5, 1, 0), "the slots promise more than the node has"),
        (job("1", [0, 1]), {}, (1, 1, 2, 0), "binds several threads to one"),
        (job("1", [0, 1]), {}, (2, 0, 2, 0.6), "has 60% of its memory on other NUMA nodes"),
        (job("1", [0, 4]), {}, (2, 0, 2, 0), "is split over NUMA nodes 0-1"),
        (job("1", [0, 1, 2, 3]), {}, (0.9, 0, 1, None), "uses 0.9 of its 4 CPUs, so CPUs do not limit it; ask for 1"),
        (job("1", [0]), {}, (0.1, 0, 0, 0), "it waits for something else"),
        (job("1", [0]), {}, (1, 0, 1, 0), "this node does not hold it back"),
        (job("1", reason="it opted out"), {}, (1, 0, 1, None), "is not pinned, since it opted out"),
        (job("1", [0]), {}, (1, 1, 2, 0, 1), "has left its CPUs, 0: it binds threads to others"),
        (job("1", [0]), {}, None, "cannot be measured"),
    ],
)
def test_what_limits_a_job(claim, policy, usage, expected):
    node = NodeStatus.loads(status(claim, **policy)["stdout"])
    measured = usage and Usage(*usage)

    assert expected in advice.sentence(replace(node.jobs[0], usage=measured), node)


def test_the_counts_of_the_slots_ads_and_of_moves(simulate):
    def counts():
        return list(slot_attributes.counts(node.registry).values())

    node = simulate(make_room=True, allow_opt_out=True)
    fixed = 'CpuPlacement = "fixed"\n'
    jobs = [node.start(size, ad=ad) for size, ad in [(4, fixed), (4, ""), (4, fixed), (4, "")]]
    node.kernel.end(jobs[1])
    node.kernel.end(jobs[3])
    node.look()
    assert counts() == [2, 0, 0, 4]

    node.start(6)
    node.start(1, ad='CpuPlacement = "none"\n')
    assert (counts(), node.registry.counters.moves) == ([3, 0, 1, 1], 0)


def test_a_job_that_asked_to_be_spread_is_not_split(simulate):
    node = simulate()
    job = node.start(4, ad='CpuPlacement = "spread"\n')

    assert len(node.registry.topology.nodes_of(node.cpus(job))) == 2
    assert slot_attributes.counts(node.registry)["CpuSplitJobs"] == 0


def test_a_move_and_a_job_that_never_asked_are_counted(simulate):
    node = simulate(make_room=True)
    first, _, _ = node.start(7), node.start(1), node.start(1)
    node.kernel.end(first)
    node.start(8)
    node.age = 5
    node.kernel.start(1)
    node.look(2)

    counters = node.registry.counters
    assert (counters.moves, counters.claims, counters.failed_claims["never_asked"]) == (1, 4, 1)
