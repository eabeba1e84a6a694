"""The plan's table, the summary of a run, and rendered files."""

import pytest

from plugins.module_utils import paths
from plugins.module_utils.restart.states import RestartStage
from plugins.module_utils.version import VERSION
from plugins.plugin_utils.output import preview, render, summary
from plugins.plugin_utils.progress import NodeVerdict, Progress
from tests.fleet import CONFIG, node, refused, survey

OWED = {"needed_for": ["slot CPUs 16 -> 32"]}


def test_the_table_folds_like_nodes():
    lines = preview.table({**dict.fromkeys("abc", refused("no HTCondor")), "d": refused("", NodeVerdict.UNREACHABLE)})

    assert [" ".join(line.split()) for line in lines[1:]] == [
        "a, b and 1 more ? ? ? ? ? ? refused 1",
        "d ? ? ? ? ? ? unreachable",
        "1: no HTCondor",
    ]


def test_the_table_tells_ways_lending_and_versions_apart():
    nodes = {
        "a": survey(confine="cpus", lending="gpu_jobs", installed_version="0.2.0"),
        "b": survey(confine="numa_node", lending="local"),
    }

    assert [" ".join(line.split()) for line in preview.table(nodes)[1:]] == [
        f"a some hardware 0.2.0 -> {VERSION} 16 wrapper cpus gpu_jobs nothing",
        f"b some hardware none -> {VERSION} 16 wrapper numa_node local nothing",
    ]


def test_a_removal_says_what_remains_and_until_when():
    lines = list(summary.lines({"a": survey(affinity="stock", service={"is_retiring": True})}))

    assert "until the jobs that now run have ended" in lines[2]
    assert "Run remove again" in lines[3]
    assert "nothing is left" not in lines[-1]


def test_the_table_says_whose_jobs_pinning_would_slow_down():
    def jobs(*users):
        return survey(overuse=[{"user": user, "asked": 1, "used": 3.5} for user in users])

    assert preview.table({"a": jobs("bob", "alice"), "b": jobs("bob")})[-3:-1] == [
        "  bob: 2 running, using 7.0 CPUs after asking for 2",
        "  alice: 1 running, using 3.5 CPUs after asking for 1",
    ]
    assert len(preview.table({"a": jobs()})) == 2


def test_the_summary_counts_the_nodes_and_says_each_thing_once():
    nodes = {f"n{number}": survey(verdict=NodeVerdict.CHANGED, restart=OWED) for number in range(1, 12)}
    nodes |= {"same": survey(), "x": refused("a bad value"), "y": refused("a bad value")}

    assert list(summary.lines(nodes)) == [
        "Execute nodes: 11 changed, 1 unchanged, 2 refused.",
        "Refused:",
        "  x, y: a bad value",
        "Restarts, on 11 of these nodes:",
        "  n1, n2, n3, n4, n5 and 6 more: The startd needs a restart to change: slot CPUs 16 -> 32. Until then, jobs"
        " run in the slots that it has. Set execute_node_restart to peaceful or drain.",
        "Next: deal with the nodes above, and run again.",
    ]


def test_the_summary_names_the_nodes_that_were_unreachable():
    nodes = {name: refused(f"no route to {name}", NodeVerdict.UNREACHABLE) for name in "ab"} | {"c": survey()}

    assert list(summary.lines(nodes))[1:] == ["Unreachable: a, b", "Next: deal with the nodes above, and run again."]


def test_the_summary_stays_short_where_every_node_has_its_own_trouble():
    nodes = {f"n{number}": refused(f"line {number}") for number in range(500)}
    nodes |= {
        f"m{number}": survey(notes=[f"note {number}"], restart={"needed_for": [str(number)]}) for number in range(500)
    }

    assert len(list(summary.lines(nodes))) == 20


@pytest.mark.parametrize("owed", [OWED, {}])
@pytest.mark.parametrize("stage", [RestartStage.RESTARTING, RestartStage.CALLING_OFF, RestartStage.STRANDED])
def test_a_node_that_we_closed_is_reported_by_plan_site_and_report(stage, owed):
    closed = survey(restart={"stage": stage, **owed})

    assert "  restart " in preview.table({"a": closed})[1]
    assert "Restarts, on 1 of these nodes:" in summary.lines({"a": closed})
    assert any(finding["drift"] for finding in node(closed)["findings"])


def test_progress_survives_its_way_through_ansible():
    progress = survey(restart={"stage": RestartStage.DUE}, verdict=NodeVerdict.CHANGED)

    assert Progress.read(progress.result()) == progress
    assert progress.result()["labels"] == ["changed", "due"]


@pytest.mark.parametrize(("host", "name"), [("n1.example.org", "n1.example.org"), ("../a", "..%2Fa"), ("..", "%2E%2E")])
def test_rendered_files_stay_in_the_hosts_directory_and_leave_out_the_holdover(host, name):
    plan = survey(affinity="native", texts={paths.HOLDOVER_CONFIG: "held", "C:\\Condor\\zz": "windows"}).plan

    assert render.files_of(host, plan) == {
        f"corepin-files/{name}{CONFIG}": b"config",
        f"corepin-files/{name}/Condor/zz": b"windows",
    }
