import argparse
import gzip
import io
import json

import pytest

from plugins.module_utils.analysis.history import formats
from plugins.module_utils.analysis.replay import history
from plugins.module_utils.cli import replay
from tests.machines import Machine

EXPRESSION = "/Expr(ifThenElse(TARGET.Cpus > 8,8,1))/"


def ad(start=100, end=200, cpus=1, host="slot1_2@node1.example.org", **more):
    attributes = {"JobCurrentStartDate": start, "CompletionDate": end, "RequestCpus": cpus, "LastRemoteHost": host}
    return {name: value for name, value in {"JobStatus": 4, **attributes, **more}.items() if value is not None}


def as_json(jobs):
    """Laid out as condor_history does it."""
    return ("[\n" + "\n,\n".join(json.dumps(job, indent=2) for job in jobs) + "\n]\n").replace("/", "\\/").encode()


def of_node(*jobs, host=None):
    return history.of_node(formats.read_json([], io.StringIO(as_json(jobs).decode())), host)


# Two nodes of two CPUs fill up. One job of each ends, and a job of two CPUs starts in that second.
JOBS = [ad(100, 200), ad(101, 3700), ad(102, 3700), ad(103, 200), ad(200, 3700, EXPRESSION, CpusProvisioned=2)]
REPORT = """\
Machine:  4 slot CPUs, NUMA nodes: 2
History:  node1.example.org, 5 jobs (1 multi-CPU) in 1.0 hours, 100% full on average
Assumed:  5 jobs without RemoteUserCpu keep all their CPUs busy
Rules:    --confine cpus --fill balance

                          HTCondor  corepin  make_room
Speed against unpinned      100.0%   100.0%     100.0%
Crowding (1 is even)          1.00     1.00       1.00
Memory that fits                 -        -          -
In the fewest NUMA nodes      0.0%     0.0%     100.0%
In the fewest L3 caches       0.0%     0.0%     100.0%
In the fewest cores         100.0%   100.0%     100.0%
Moves per start               0.00     0.00       0.20
  to another NUMA node        0.00     0.00       0.20
"""


@pytest.fixture
def report(tmp_path, capsys):
    def run(text, *options, threads=1):
        (tmp_path / "history").write_bytes(text)
        sysroot = Machine(sockets=2, cores=2, threads=threads).write(tmp_path)
        parser = argparse.ArgumentParser()
        replay.add_arguments(parser)
        replay.run(parser.parse_args([str(tmp_path / "history"), "--sysroot", str(sysroot), *options]))
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(as_json(JOBS[::-1]), id="-json"),
        pytest.param("".join(json.dumps(job) + "\n" for job in JOBS).encode(), id="-jsonl"),
        pytest.param(json.dumps(JOBS).encode(), id="one line"),
        pytest.param("\n".join(json.dumps(job).lower() for job in JOBS).encode(), id="-jsonl in lower case"),
        pytest.param("\n".join(json.dumps(job, indent=2) for job in JOBS).encode(), id="jq"),
        pytest.param(gzip.compress(b"[alice@ap ~]$ condor_history\n" + as_json(JOBS)), id="packed, with a prompt"),
        pytest.param(as_json(JOBS[:2]) + as_json(JOBS[2:]), id="two access points"),
        pytest.param(b"\xef\xbb\xbf\r\n" + as_json(JOBS).replace(b"\n", b"\r\n"), id="BOM, blank line and CRLF"),
        pytest.param(as_json(JOBS).replace(b"Expr", b"\xe9\t"), id="any bytes in a string"),
        pytest.param(as_json(JOBS).replace(b"RequestCpus", b"requestcpus"), id="lower case"),
        pytest.param(as_json([*JOBS, ad(None, 0, host=None), ad(host=None), ad(JobUniverse=7)]), id="not on a node"),
    ],
)
def test_the_rules_side_by_side(report, text):
    assert report(text) == REPORT


def test_ads_may_span_pieces(report, monkeypatch):
    monkeypatch.setattr(formats, "PIECE_SIZE", 30)
    assert report(as_json(JOBS)) == REPORT


def test_a_node_that_counts_cores(report):
    assert "Machine:  4 slot CPUs" in report(as_json(JOBS), "--whole-cores", threads=2)


def test_what_is_left_out_is_counted(report):
    twice = ad(4000, 4000, GlobalJobId="ap#1.0#1", NumJobStarts=3)
    assert report(as_json([*JOBS, twice, twice, ad(cpus=EXPRESSION), ad(end=0), ad(300, 400)])).splitlines()[2] == (
        "Left out: 2 earlier runs of restarted jobs; 1 listed twice; "
        "1 that did not fit the free CPUs (check --sysroot and --oversubscription); "
        "1 with no end time; 1 with no number in CpusProvisioned or RequestCpus"
    )


@pytest.mark.parametrize(
    "attributes, end",
    [
        pytest.param({"EnteredCurrentStatus": 150}, 150, id="removed while running"),
        pytest.param({"EnteredCurrentStatus": 900, "LastVacateTime": 130}, 130, id="evicted, then removed"),
        pytest.param({"EnteredCurrentStatus": 150, "LastVacateTime": 50}, 150, id="evicted from an earlier run"),
        pytest.param({"EnteredCurrentStatus": 900, "RemoteWallClockTime": 40.0}, 140, id="held, then removed"),
        pytest.param({"RemoteWallClockTime": 500.0, "LastRemoteWallClockTime": 20.0}, 120, id="several runs"),
    ],
)
def test_the_end_of_a_job_that_did_not_complete(attributes, end):
    assert [run.end for run in of_node(ad(end=0, JobStatus=3, **attributes)).runs] == [end]


def test_the_slot_counts_and_not_the_request():
    assert [run.job.cpus for run in of_node(ad(cpus=1, CpusProvisioned=8), ad(cpus=1.5)).runs] == [8, 2]


def test_which_jobs_may_move():
    jobs = ad(ResidentSetSize=2048), ad(CpuPlacement="Fixed"), ad(CpuMaxSockets=1), ad(JobUniverse=11)
    runs = of_node(*jobs).runs
    assert [run.job.preferences("balance").movable for run in runs] == [True, False, False, False]
    assert runs[0].job.used_mb == 2


@pytest.mark.parametrize("host", ["node1", "NODE1.example.org"])
def test_a_host_is_chosen_by_its_short_or_full_name(host):
    assert len(of_node(ad(), ad(host="slot1@node10.example.org"), host=host).runs) == 1


@pytest.mark.parametrize(
    "text, options, message",
    [
        (as_json([ad(), ad(), ad(host="b")]), [], r"several hosts; name one with --host.* node1.example.org \(2\), b"),
        (as_json(JOBS), ["--host=node2"], "no job in the history ran on node2"),
        (b"[\n]\n", [], "no job in the history has run on a node"),
        (as_json([ad(cpus=5)]), [], "no job is left to replay: 1 that did not fit the free CPUs"),
        (as_json(JOBS[:2])[:-20], [], "line 15: the file is cut short"),
        (b"\n", [], "the input is empty"),
        (b"12 0 slot1@node1 4\n", [], "line 1: these are values without their names, as from -af"),
        (b"ClusterId = 1\nKilled\n", [], "line 2: not an attribute of a job ad"),
        (b"[\n7\n]", [], "line 2: not a job ad in JSON"),
    ],
)
def test_refusals(report, text, options, message):
    with pytest.raises(ValueError, match=message):
        report(text, *options)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_long_form_gives_the_same_report(report, newline):
    ads = (["Rank = a =?= b", *(f"{name} = {json.dumps(value)}" for name, value in job.items())] for job in JOBS)

    assert report((2 * newline).join(map(newline.join, ads)).encode()) == REPORT


def row(text, label):
    return next(line[24:].split() for line in text.splitlines() if line.startswith(label))


@pytest.mark.parametrize(
    "options, speeds",
    [
        ([], ["100.0%", "100.0%", "100.0%"]),
        (["--fill=pack"], ["100.0%", "59.0%", "59.0%"]),
        (["--confine=numa_node"], ["100.0%", "100.0%"]),
        (["--confine=l3_cache"], ["100.0%", "100.0%"]),
    ],
)
def test_the_speed_of_each_way(report, options, speeds):
    assert row(report(as_json([ad(cpus=2)]), *options, threads=2), "Speed") == speeds


@pytest.mark.parametrize("wish", [{"CpuPlacement": "Compact"}, {"CpuMaxSockets": 1}])
def test_a_job_that_asks_for_whole_cores_gets_them(report, wish):
    assert row(report(as_json([ad(cpus=2, **wish)]), threads=2), "Speed")[1] == "59.0%"


def test_lending_has_a_column(report):
    text = report(as_json([ad(RemoteUserCpu=150.0, RemoteSysCpu=50)]), "--lend=local")
    assert row(text, "Speed") == ["50.0%", "50.0%", "50.0%", "100.0%"]
    assert "Assumed" not in text


def test_memory_steers_the_jobs_and_a_job_that_needs_two_nodes_is_not_split(report):
    text = report(as_json([ad(RequestMemory=16384), ad(RequestMemory=16384)]), "--fill=pack")
    assert row(text, "Memory that fits") == ["50.0%", "100.0%", "100.0%"]
    assert row(text, "Crowding") == ["2.00", "1.00", "1.00"]
    text = report(as_json([ad(cpus=2, RequestMemory=20000)]))
    assert row(text, "Crowding")[1] == "1.00"
    assert row(text, "In the fewest NUMA")[1] == "100.0%"


def test_the_memory_of_the_slot_counts_and_then_the_request_and_then_the_use():
    used = {"ResidentSetSize": 2048}
    jobs = ad(MemoryProvisioned=9, RequestMemory=5), ad(RequestMemory=5, **used), ad(RequestMemory=EXPRESSION, **used)
    assert [run.job.memory_mb for run in of_node(*jobs).runs] == [9, 5, 2]


def test_a_job_that_used_no_time_is_not_taken_for_a_busy_one():
    assert [run.wanted for run in of_node(ad(RemoteUserCpu=0.0), ad()).runs] == [0, None]
