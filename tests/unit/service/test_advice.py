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
        (job("1", [0]), {}, (1, 7, 8, 0), "keeps its 1 CPU full, and waits for more; request_cpus = 8 may help, but"),
        (job("1", [0]), {}, (1, 189, 190, 0), "wants more CPUs than it could be given; start fewer"),
        (job("1", [0], [0] * 4), {"oversubscription": 4}, (1, 1, 2, 0), "request_cpus = 8 may"),
        (job("1", [0]), {"oversubscription": 2}, (1, 1, 2, 0), "request_cpus = 4 may"),
        (job("1", [0, 8], [0]), {"whole_cores": True}, (2, 6, 8, 0), "request_cpus = 4 may"),
        (job("1", [0]), {"oversubscription": 4}, (0.3, 0.7, 1, 0), "4 slot CPUs per thread; request_cpus = 4 may"),
        (job("1", [0], quota_us=25000), {"oversubscription": 4}, (0.25, 0.7, 1, 0), "is capped at 0.25 CPUs by"),
        (job("1", [0, 1], quota_us=200000), {}, (2, 2, 4, 0), "is capped at 2 CPUs by"),
        (job("1", [0]), {}, (0.3, 2.7, 3, 0), "waits for its own CPUs: other processes run on them"),
        (job("1", [0], [0, 0]), {}, (0.5, 0.5, 1, 0), "the slots promise more than the node has"),
        (job("1", [0, 1]), {}, (1, 1, 2, 0), "binds several threads to one"),
        (job("1", [0, 1]), {}, (2, 0, 2, 0.6), "has 60% of its memory on other NUMA nodes"),
        (job("1", [0, 4]), {}, (2, 0, 2, 0), "is split over NUMA nodes 0-1"),
        (job("1", [0, 1, 2, 3]), {}, (0.9, 0, 1, None), "uses 0.9 of its 4 CPUs just now; it has few threads"),
        (job("1", [0]), {}, (0.1, 0, 0, 0), "waits for something else"),
        (job("1", [0]), {}, (1, 0, 1, 0), "this node does not hold it back"),
        (job("1", reason="it opted out"), {}, (1, 0, 1, None), "is not pinned, since it opted out"),
        (job("1", [0]), {}, (1, 1, 2, 0, 1), "has left its CPUs, 0: it binds threads to others"),
        (job("1", [0]), {}, None, "cannot be measured"),
    ],
)
def test_what_limits_a_job(claim, policy, usage, expected):
    node = NodeStatus.loads(status(claim, **policy)["stdout"])
    measured = usage and Usage(*usage)

    assert expected in advice.what_limits(replace(node.jobs[0], usage=measured), node)


def test_the_request_follows_the_services_figures_and_not_the_noise_of_half_a_second(simulate):
    simulated = simulate()
    simulated.keep_busy(simulated.start(), *[1] * 6)
    simulated.poll(3)
    node = NodeStatus.loads(simulated.ask("status", 1, uid=0)[0])
    said = {advice.what_limits(replace(node.jobs[0], usage=Usage(1, waiting, 2)), node) for waiting in (1, 4, 7)}

    assert ["request_cpus = 6 may help" in sentence for sentence in said] == [True]


@pytest.mark.parametrize("threads", [1, 8])
def test_a_job_that_others_starve_gets_the_same_answer_whatever_half_a_second_shows(threads):
    node = NodeStatus.loads(status(job("1", [0]))["stdout"])
    figures = {"ChirpCpusUsed": 0.4, "ChirpCpusWanted": threads, "ChirpPeakThreads": threads}
    starved = replace(node.jobs[0], figures=figures)
    samples = Usage(0.4, 1, 2), Usage(1, 2, 3), Usage(1, 7, 8)
    said = {advice.what_limits(replace(starved, usage=usage), node) for usage in samples}

    assert ["other processes run on them" in sentence for sentence in said] == [True]


def test_the_counts_of_the_slots_ads_and_of_moves(simulate):
    def counts():
        return list(slot_attributes.counts(node.registry).values())

    node = simulate(make_room=True, allow_opt_out=True)
    fixed = 'CpuPlacement = "fixed"\n'
    jobs = [node.start(size, ad=ad) for size, ad in [(4, fixed), (4, ""), (4, fixed), (4, "")]]
    node.kernel.end(jobs[1])
    node.kernel.end(jobs[3])
    node.poll()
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
    node.poll(2)

    counters = node.registry.counters
    assert (counters.moves, counters.claims, counters.failed_claims["never_asked"]) == (1, 4, 1)
