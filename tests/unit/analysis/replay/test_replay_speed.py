"""The model of speed, against figures worked out by hand and against the minimum cut."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils.analysis.replay.history import ReplayedRun
from plugins.module_utils.analysis.replay.playback import MOMENTS, moments
from plugins.module_utils.analysis.replay.simulation import ReplayedJob
from plugins.module_utils.analysis.replay.speed import Model, max_busy_cpus
from plugins.module_utils.placement.layout import Layout
from tests.machines import Machine

TOPOLOGY = Machine(sockets=2, cores=2, siblings="adjacent").topology  # node 0 is CPUs 0-3
MODEL = Model(Layout(TOPOLOGY, TOPOLOGY.online, whole_cores=False))


@pytest.mark.parametrize(
    "cpus, wanted, work", [([0, 2], 2, 2), ([0, 1], 2, 1.18), ([0, 1], 1, 1), ([0, 1], 9, 1.18), ([0, 0], 2, 1)]
)
def test_a_second_thread_adds_little(cpus, wanted, work):
    assert MODEL.work({"a": cpus}, {"a": wanted}) == pytest.approx(work)


def test_unpinned_jobs_take_the_cores_first():
    assert [MODEL.unpinned_work({"a": busy}) for busy in (3, 6, 99)] == pytest.approx([3, 4.36, 4.72])


@pytest.mark.parametrize("other, crowding", [([4, 5], 1), ([2, 3], 2), ([3, 4], 1.25)])
def test_crowding(other, crowding):
    assert MODEL.crowding({"a": [0, 1], "b": other}, {"a": 2, "b": 2}) == pytest.approx(crowding)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.tuples(st.frozensets(st.integers(0, 5), min_size=1, max_size=3), st.floats(0, 3)), max_size=6))
def test_the_most_time_is_that_of_the_tightest_group_of_jobs(jobs):
    cpus, wanted = ({name: job[part] for name, job in enumerate(jobs)} for part in (0, 1))
    groups = (group for count in range(len(jobs) + 1) for group in combinations(cpus, count))
    cuts = (
        len(set().union(*map(cpus.get, group))) + sum(wanted[name] for name in cpus if name not in group)
        for group in groups
    )
    assert max_busy_cpus(cpus, wanted) == pytest.approx(min(cuts), abs=1e-6)


def test_the_moments_leave_out_the_times_when_nothing_ran():
    times = list(
        moments(
            [ReplayedRun(start, end, ReplayedJob(1)) for start, end in ((0, 30), (10, 20), (500, 500), (1000, 1010))]
        )
    )
    assert (sum(time < 30 for time in times), sum(time > 1000 for time in times)) == (0.75 * MOMENTS, 0.25 * MOMENTS)
