"""`corepin explain` and `corepin jobs`, on jobs with known figures."""

import argparse
import csv
import io
import json
import re
import sys

import pytest

from plugins.module_utils.cli import explain, jobs, main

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


def measured(asked, used, wanted, busiest=None, peak=None, **more):
    """An ad with all that the service tells of a run on a machine of 96 CPUs."""
    busy_used, busy_wanted = busiest or (used, wanted)
    figures = {
        **{"ChirpPinStatus": "cpuset", "ChirpRunStart": MARCH_1, "ChirpSlotCpusPerCpu": 1, "ChirpMaxRequestCpus": 96},
        **{"ChirpCpusUsed": used, "ChirpBusyCpusUsed": busy_used, "ChirpBusyCpusWanted": busy_wanted},
        "ChirpPeakThreads": peak or round(busy_wanted),
    }
    return ad(asked, used, wanted, **figures | more)


def by_0_3(asked, used, wanted, peak, **more):
    pinned = {"ChirpPinStatus": "cpuset", "ChirpPinnedCpus": f"0-{asked - 1}", "ChirpPeakThreads": peak}
    return ad(asked, used, wanted, **pinned | more)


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
    job |= {"ChirpRunStart": MARCH_1}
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
        "It was split over more NUMA nodes than it needed. No smaller jobs were moved aside.",
        "40% of its memory lay on other NUMA nodes, which is slower. Check its request_memory.",
        "It kept its CPUs full and wanted more. More may help, but not if its threads share a lock, as Python's do.",
        "Start fewer threads, or try this in the submit file:",
        "    request_cpus = 3",
    ]


RUNNING = {"JobStatus": 2, "CompletionDate": None, "ServerTime": MARCH_1 + 600}


SUSPENDED = {"hours": 4, "RemoteUserCpu": 8 * 3600}
EARLIER = {"NumJobStarts": 2, "RemoteUserCpu": 3600}
CASES = {
    "one of eight": (measured(8, 1.0, 1.05), "left CPUs idle", 1),
    "about right": (measured(8, 6.5, 6.6), "fits", 8),
    "a busy phase": (measured(8, 2, 2, busiest=(8, 8)), "busiest phase it used 8.0", 8),
    "bursts": (measured(8, 2, 2, peak=8), "fits", 8),
    "busy after the last measurement": (measured(8, 1, 1, RemoteUserCpu=1.7 * 3600), "fits", 8),
    "a busy phase that waited": (measured(1, 0.3, 0.6, busiest=(1, 2)), "may help", 2),
    "suspended": (measured(8, 8, 8, ChirpSuspendedSeconds=10800, **SUSPENDED), "suspended for 3.0 hours", 8),
    "suspended, by 0.3.0": (by_0_3(8, 2, 2, 8, **SUSPENDED), "fits", 8),
    "suspended on stock": (ad(8, CumulativeSuspensionTime=10800, **SUSPENDED), "It used 8.0", None),
    "suspended in some run": (ad(8, CumulativeSuspensionTime=600, NumJobStarts=2), "use was not measured", None),
    "evicted to stock": (measured(1, 1, 2.9, ChirpRunStart=MARCH_1 - DAY, **EARLIER), "of an earlier run", None),
    "evicted, by 0.3.0": (by_0_3(1, 1, 2.9, 3, **EARLIER), "of an earlier run", None),
    "resumed": (measured(8, 1, 1, **EARLIER), "only a part of its work", None),
    "fills a reused claim": (measured(1, 2, 2, CpusProvisioned=2), "It kept to its slot", None),
    "small in a reused claim": (measured(1, 1.0, 1.1, CpusProvisioned=8), "fits", 1),
    "oversubscribed": (measured(1, 1, 2, ChirpSlotCpusPerCpu=2), "worth 0.5 real CPUs", 4),
    "oversubscribed, by 0.3.0": (by_0_3(4, 1, 1, 1, ChirpPinnedCpus="3"), "fits", 4),
    "oversubscribed and greedy": (by_0_3(4, 1, 2, 2, ChirpPinnedCpus="3"), "may help", 8),
    "a thread for each core": (measured(4, 4, 4, ChirpSlotCpusPerCpu=0.5), "fits", 4),
    "190 workers": (measured(4, 4, 190), "Start fewer threads or workers", None),
    "190 workers, by 0.3.0": (by_0_3(4, 4, 190, 190), "Start fewer threads", 16),
    "starved": (measured(4, 1, 4), "other processes ran on them", None),
    "starved or in bursts": (by_0_3(1, 0.3, 0.6, 2), "Either it has short bursts", None),
    "one of eight, by 0.3.0": (by_0_3(8, 1, 1, 1), "left CPUs idle", 1),
    "NUMA, by 0.3.0": (by_0_3(8, 1, 1, 1, ChirpPinStatus="mask; shares its NUMA node"), "request is unknown", None),
    "unpinned": (ad(1, 1.0), "request is unknown", None),
    "unpinned and idle": (ad(8, 1.0), "request is unknown", None),
    "unpinned and greedy": (ad(1, 3.9), "may help", 4),
    "ranks": (ad(1, 16, MaxHosts=16), "1 CPU for each of its 16 ranks", None),
    "greedy ranks": (measured(1, 1, 2, MaxHosts=3, RemoteUserCpu=3 * 3600), "It used 1.0", 2),
    "one idle rank": (measured(4, 1, 1, MaxHosts=3), "only a part of its work", None),
    "cleared": (measured(1, 1, 1, JobStatus=3, LastJobStatus=4), "alice completed.", 1),
    "cleared, in an export": (measured(1, 1, 1, JobStatus=3, ExitCode=0), "alice completed.", 1),
    "removed": (measured(8, 1, 1, JobStatus=3, LastJobStatus=2, ExitCode=0), "was removed", None),
    "failed": (measured(1, 1, 1, ExitCode=3), "exited with code 3", None),
    "its own code for success": (measured(1, 1, 1, ExitCode=3, JobSuccessExitCode=3), "completed", 1),
    "killed": (measured(1, 1, 4, ExitBySignal=True, ExitSignal=9), "killed by signal 9", None),
    "forged": (ad(8, 1, ChirpPinnedCpus="x", ChirpCpusWanted="NaN", ChirpSlotCpusPerCpu=0), "request is unknown", None),
    "running": (measured(8, 7.9, 7.9, RemoteUserCpu=0, **RUNNING), "It used 7.9", 8),
    "running, and idle so far": (measured(8, 1, 1, **RUNNING), "only a part of its work", None),
    "running, with a stale CPU time": (ad(8, 0, **RUNNING), "Ask again later.", None),
    "suspended now": (ad(8, 0.01, **RUNNING | {"JobStatus": 7}), "Ask again later.", None),
    "lost with its node": (ad(8, 0, JobStatus=3), "not measured.", None),
    "no CPU time": (ad(8, None), "not measured.", None),
    "short": (ad(8, 0, hours=0.001), "to judge its request by.", None),
    "idle": (ad(JobStatus=1, JobCurrentStartDate=None, CompletionDate=0), "nothing to measure.", None),
}


@pytest.mark.parametrize("case", CASES)
def test_what_a_job_is_told_and_the_request_to_use(run, case):
    job, words, request = CASES[case]
    said = run(explain, [job], "7.0")

    assert words in said
    assert re.findall(r"request_cpus = (\d+)", said) == ([str(request)] if request else [])
    assert {group["suggested"] for group in json.loads(run(jobs, [job], "--json"))["groups"]} <= {request}


def test_a_cluster_is_explained_up_to_a_limit_and_a_missing_job_is_named(run):
    text = run(explain, [ad(ProcId=number) for number in range(30)], "7")

    assert text.count("Job 7.") == explain.MAX_JOBS
    assert "more jobs" in text
    with pytest.raises(ValueError, match=r"no job 7\.1 in"):
        run(explain, [ad(ProcId=10)], "7.1")


POOL = [
    *(measured(8, 1.0, 1.0, hours=hours, Owner="bob", AcctGroup="physics") for hours in (1, 3)),
    ad(1, 1.0, 4.0, hours=2, AcctGroup="physics"),
    *[ad(2, 0.5, Owner="carol", GlobalJobId="ap#1.0#1")] * 2,
    ad(JobCurrentStartDate=None, CompletionDate=0, JobStatus=3),
]


def test_owners_are_ranked_by_what_they_waste(run):
    assert run(jobs, POOL).splitlines() == [
        "OWNER  JOBS  HOURS EACH  ASKED  USED  WANTED  CORE-HOURS  WASTED  WAITED  SUGGESTED",
        "bob       2        2.00    8.0   1.0     1.0        32.0    28.0     0.0          1",
        "carol     1        1.00    2.0   0.5       -         2.0     1.5       -          -",
        "alice     1        2.00    1.0   1.0     4.0         2.0     0.0     6.0          4",
        "",
        "ASKED, USED and WANTED are CPUs for each job. WASTED and WAITED are core-hours.",
        "Jobs without ChirpCpusWanted: 1. Their waiting is unknown, so they get no smaller request.",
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

    assert text.splitlines()[1].split() == ["alice", "2", "1.00", "8.0", "8.0", "-", "16.0", "0.0", "-", "-"]
    assert "RemoteUserCpu or CpusUsage: 1." in text


def row(run, ads, *names):
    (group,) = json.loads(run(jobs, ads, "--json"))["groups"]
    return [group[name] for name in names]


def test_all_ranks_count_and_a_suspension_does_not(run):
    names = "core_hours", "asked", "used", "wasted_core_hours"

    assert row(run, [ad(4, 12, MaxHosts=3, CpusProvisioned=None)], *names) == [12, 4, 4, 0]
    assert row(run, [CASES["suspended"][0]], *names) == [8, 8, 8, 0]


def test_a_starved_job_is_not_blamed_for_waste(run):
    assert row(run, [measured(4, 1, 4)], "wasted_core_hours", "waited_core_hours") == [0, 3]


@pytest.mark.parametrize(
    ("more", "used"), [({}, None), ({"NumJobStarts": 2}, None), ({"LastRemoteWallClockTime": 3600}, 1)], ids=str
)
def test_no_run_is_longer_than_its_wall_clock_time(run, more, used):
    dates = {"JobCurrentStartDate": None, "JobStartDate": MARCH_1 - 4 * 3600, "RemoteWallClockTime": 3600}

    assert row(run, [ad(**dates, **more)], "core_hours", "used") == [1, used]


@pytest.mark.parametrize(
    ("ads", "figures"),
    [
        ([ad(1, 0, hours=2), *[measured(1, 1, 2.4)] * 3], [1, 2.4, 3]),
        ([ad(1, 0, hours=9), measured(1, 1, 2.4)], [0.1, None, None]),
        ([measured(1, 1, 1), measured(8, 8, 8)], [4.5, 4.5, None]),
        ([*[measured(8, 1, 1)] * 3, measured(8, 4, 4)], [1.75, 1.75, 4]),
        ([*[measured(8, 8, 8)] * 3, measured(8, 8, 16)], [8, 10, 8]),
    ],
    ids=["mostly pinned", "mostly unpinned", "two sizes", "fewer for all", "one greedy job"],
)
def test_a_rows_figures_are_of_the_same_jobs(run, ads, figures):
    assert row(run, ads, "used", "wanted", "suggested") == figures


def test_a_stock_history_names_the_owners_whom_pinning_would_slow(run):
    ads = [
        *(ad(1, 4, hours=2), ad(1, 1, hours=2), ad(2, 3, hours=3, Owner="bob"), ad(8, 8, Owner="carol")),
        *(ad(1, 2, CpusProvisioned=2, Owner="in a reused claim"), measured(1, 2, 2, Owner="borrows")),
    ]

    assert run(jobs, ads).splitlines()[-4:] == [
        "Pinning would slow these owners' unpinned jobs, which have 40.0% of all core-hours:",
        "OWNER  JOBS  ASKED  USED  SHARE",
        "bob       1    2.0   3.0  30.0%",
        "alice     1    1.0   4.0  10.0%",
    ]
    assert [each["share"] for each in json.loads(run(jobs, ads, "--json"))["slowed_by_pinning"]] == [0.3, 0.1]


@pytest.mark.parametrize(
    ("job", "words", "lack"),
    [
        (ad(RequestCpus=None, CpusProvisioned=None), [], "RequestCpus or CpusProvisioned"),
        (ad(JobCurrentStartDate="2026-03-01", CompletionDate="2026-03-02"), [], "JobCurrentStartDate and Completion"),
        ({"RequestCpus": 1, "RemoteWallClockTime": 60}, ["--since=2026-01-01"], "JobCurrentStartDate$"),
        ({"Name": "slot1@node1", "Cpus": 8}, [], "RemoteWallClockTime"),
    ],
)
def test_a_history_that_lacks_attributes_is_refused_with_their_names(run, job, words, lack):
    with pytest.raises(ValueError, match=lack):
        run(jobs, [job], *words)


def test_too_little_memory_gives_a_message(monkeypatch, capsys):
    def run_out(_):
        raise MemoryError

    monkeypatch.setattr(jobs, "run", run_out)
    monkeypatch.setattr(main.signal, "signal", lambda *_: None)
    monkeypatch.setattr(sys, "argv", ["corepin", "jobs"])

    assert main.main() == 1
    assert "out of memory" in capsys.readouterr().err
