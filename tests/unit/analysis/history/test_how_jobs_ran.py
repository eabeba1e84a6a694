"""`corepin explain` and `corepin jobs`, on jobs with known figures."""

import argparse
import csv
import io
import json

import pytest

from plugins.module_utils.cli import explain, jobs

MARCH_1, DAY = 1772323200, 86400


def ad(asked=1, used=1.0, wanted=None, hours=1, start=MARCH_1, **more):
    attributes = {
        **{"ClusterId": 7, "ProcId": 0, "Owner": "alice", "JobStatus": 4, "LastRemoteHost": "slot1_1@node1"},
        **{"RequestCpus": asked, "CpusProvisioned": asked, "ChirpCpusWanted": wanted},
        **{"JobCurrentStartDate": start, "CompletionDate": start + 3600 * hours},
        "RemoteUserCpu": None if used is None else used * 3600 * hours,
        **more,
    }
    return {name: value for name, value in attributes.items() if value is not None}


@pytest.fixture
def run(tmp_path, capsys):
    def run(command, ads, *words):
        (tmp_path / "history").write_text(json.dumps(ads))
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        command.run(parser.parse_args([*words, str(tmp_path / "history")]))
        return capsys.readouterr().out

    return run


def test_a_greedy_job_is_explained(run):
    job = ad(1, 1.5, 3.0, ChirpPinStatus="cpuset", ChirpPinnedCpus="4", ChirpPeakThreads=3, NumJobStarts=2)
    job |= {"ChirpCpusBorrowed": 0.5, "ChirpMoves": 1, "ChirpSplit": True, "ChirpRemoteMemoryPercent": 40}

    assert run(explain, [job, ad(ProcId=1), ad(ClusterId=70)], "7.0").splitlines() == [
        "Job 7.0 of alice completed.",
        "It started 2 times, and all that follows is of its last run.",
        "It ran for 60 minutes on node1.",
        "It was pinned to CPU 4.",
        "It asked for 1 CPU.",
        "It used 1.5 CPUs on average.",
        "It wanted 3.0 CPUs on average, so it waited for 1.5.",
        "At most 3 threads could run at once.",
        "It borrowed 0.5 idle CPUs on average, which it cannot count on.",
        "It was moved to other CPUs once.",
        "It was split over more NUMA nodes than it needed. An admin can prevent that with execute_node_make_room.",
        "40% of its memory lay on other NUMA nodes, which is slower. Check its request_memory.",
        "It needs more CPUs than it asked for. Start fewer threads, or put this in the submit file:",
        "    request_cpus = 3",
    ]


RUNNING = {"JobStatus": 2, "CompletionDate": None, "ServerTime": MARCH_1 + 600}


@pytest.mark.parametrize(
    ("job", "ending"),
    [
        pytest.param(ad(8, 1.0, 1.05), "= 1", id="one of eight"),
        pytest.param(ad(8, 6.5, 6.6), "= 8", id="about right"),
        pytest.param(ad(1, 3.9), "= 4", id="unpinned and greedy"),
        pytest.param(ad(1, 1.0, 1.1, CpusProvisioned=8), "= 1", id="in a larger slot"),
        pytest.param(ad(4, 1.0, 1.0, ChirpPinnedCpus="3"), "= 4", id="oversubscribed"),
        pytest.param(ad(4, 1.0, 2.0, ChirpPinnedCpus="3"), "= 8", id="oversubscribed and greedy"),
        pytest.param(ad(8, 1, 1, ChirpPinnedCpus="0-3", ChirpPinStatus="mask; shares its NUMA node"), "= 1", id="NUMA"),
        pytest.param(ad(8, 1, ChirpPinnedCpus="x", ChirpCpusWanted="NaN"), "= 1", id="forged"),
        pytest.param(ad(8, 0, 7.9, **RUNNING), "= 8", id="running"),
        pytest.param(ad(8, 0, **RUNNING), "Ask again later.", id="running, with a stale CPU time"),
        pytest.param(ad(8, 0.01, **RUNNING | {"JobStatus": 7}), "Ask again later.", id="suspended"),
        pytest.param(ad(8, 0, JobStatus=3), "not measured.", id="lost with its node"),
        pytest.param(ad(8, None), "not measured.", id="no CPU time"),
        pytest.param(ad(8, 0, hours=0.001), "to judge its request by.", id="short"),
        pytest.param(ad(JobStatus=1, JobCurrentStartDate=None), "nothing to measure.", id="idle"),
    ],
)
def test_the_request_to_use(run, job, ending):
    assert run(explain, [job], "7.0").endswith(f"{ending}\n")


def test_a_cluster_is_explained_up_to_a_limit_and_a_missing_job_is_named(run):
    text = run(explain, [ad(ProcId=number) for number in range(30)], "7")

    assert text.count("Job 7.") == explain.MAX_JOBS
    assert "more jobs" in text
    with pytest.raises(ValueError, match=r"no job 7\.1 in"):
        run(explain, [ad(ProcId=10)], "7.1")


POOL = [
    *(ad(8, 1.0, 1.0, hours=hours, Owner="bob", AcctGroup="physics") for hours in (1, 3)),
    ad(1, 1.0, 4.0, hours=2, AcctGroup="physics"),
    *[ad(2, 0.5, Owner="carol", GlobalJobId="ap#1.0#1")] * 2,
    ad(JobCurrentStartDate=None),
]


def test_owners_are_ranked_by_what_they_waste(run):
    assert run(jobs, POOL).splitlines() == [
        "OWNER  JOBS  HOURS EACH  ASKED  USED  WANTED  CORE-HOURS  WASTED  WAITED  SUGGESTED",
        "bob       2        2.00    8.0   1.0     1.0        32.0    28.0     0.0          1",
        "carol     1        1.00    2.0   0.5       -         2.0     1.5       -          1",
        "alice     1        2.00    1.0   1.0     4.0         2.0     0.0     6.0          4",
        "",
        "ASKED, USED and WANTED are CPUs for each job. WASTED and WAITED are core-hours.",
        "Jobs without ChirpCpusWanted: 1. Their waiting is unknown, so SUGGESTED follows their use.",
        "Left out: 1 listed twice; 1 that never ran on a node, or lack a size or a run time",
    ]


def test_groups_are_ranked_by_what_they_wait_for_and_waste_does_not_cancel_it(run):
    data = json.loads(run(jobs, POOL, "--by=AcctGroup", "--sort=waited", "--json"))

    assert [(each["group"], each["wasted_core_hours"], each["waited_core_hours"]) for each in data["groups"]] == [
        ({"AcctGroup": "physics"}, 28, 6),
        ({"AcctGroup": None}, 1.5, None),
    ]


def test_a_users_jobs_before_and_after_a_date(run):
    ads = [ad(1, 1, 4, hours=4, start=MARCH_1 + 2 * DAY), ad(1, 4), ad(1, 9, start=MARCH_1 - 9 * DAY), ad(Owner="bob")]
    data = json.loads(run(jobs, ads, "--user=alice", "--since=2026-02-27", "--split=2026-03-02T00:00Z", "--json"))

    assert [[each[name] for name in ("period", "mean_hours", "used", "wanted")] for each in data["groups"]] == [
        ["before", 1, 4, None],
        ["after", 4, 1, 4],
    ]


def test_users_text_stays_text(run):
    ads = [ad(JobBatchName='=cmd|"/c calc",\n\x1b[2J\ud800')]
    (row,) = csv.DictReader(io.StringIO(run(jobs, ads, "--by=JobBatchName", "--csv")))

    assert (row["JobBatchName"], row["used"], row["wanted"]) == ('\'=cmd|"/c calc",??[2J?', "1.0", "")
    assert "??[2J?" in run(jobs, ads, "--by=JobBatchName")


def test_a_job_whose_use_is_unknown_is_counted_and_wastes_nothing(run):
    text = run(jobs, [ad(8, 8), ad(8, RemoteUserCpu="n/a")])

    assert text.splitlines()[1].split() == ["alice", "2", "1.00", "8.0", "8.0", "-", "16.0", "0.0", "-", "8"]
    assert "RemoteUserCpu or CpusUsage: 1." in text
