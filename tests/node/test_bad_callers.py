"""The service is root, and any job can talk to it or tamper with its own ads."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack

import pytest

from lab import wait
from lab.mock_node import NOBODY, ask_from_child, install
from plugins.module_utils import cpulist
from plugins.module_utils.rollout.machine import system_python
from tests.machines import Machine

ALL_AT_ONCE = """
import select, socket, sys, time
for _ in range(50):
    connections = [socket.socket(socket.AF_UNIX) for _ in range(250)]
    for connection in connections:
        connection.connect(sys.argv[1])
    time.sleep(0.1)
    admitted = [each for each in connections if not select.select([each], [], [], 0)[0]]
    for connection in admitted:
        connection.send(b"status 1\\n")
    if any(connection.recv(99).startswith(b"fail too many") for connection in admitted):
        sys.exit(0)
sys.exit(1)
"""


def connect(node):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(node.socket)
    connection.settimeout(30)
    return connection


def size(starter):
    return len(cpulist.parse(starter.ask()["set COREPIN_CPUS"]))


def forge(starter, cpus):
    ad = starter.scratch / ".machine.ad"
    ad.write_text(f'Name = "slot1_1@mock"\nCpus = {cpus}\n')
    os.chown(ad, NOBODY, NOBODY)


@pytest.mark.parametrize(
    ("request_", "answer"),
    [
        (b"x" * 5000, b"fail a request has at most 1024 bytes"),
        (b"claim 2\n", b"fail malformed"),
        (b"\xff\0\n", b"fail malformed"),
        (b"claim 1\nclaim 1\n", b"fail malformed"),
    ],
)
def test_bad_requests_are_refused(node, request_, answer):
    with connect(node) as connection:
        connection.sendall(request_)
        assert connection.recv(99).startswith(answer)


def test_slow_callers_are_dropped_and_hold_nobody_up(node):
    node.status()
    with ExitStack() as stack:
        slow = [stack.enter_context(connect(node)) for _ in range(200)]
        for connection in slow:
            connection.send(b"cla")

        assert size(node.starter(2)) == 2
        assert {connection.recv(99) for connection in slow} == {b""}


def test_a_flood_is_refused_while_jobs_are_still_pinned(node):
    with node.flooded():
        assert [size(node.starter(2)) for _ in range(4)] == [2] * 4
        assert node.starter().launch("/bin/sh", "-c", "echo $COREPIN_THREADS") == "1", "the flooder's own job too"


def test_connections_opened_beforehand_do_not_get_round_the_allowance(make_node):
    node = make_node(Machine(sockets=4, cores=96))  # whose status is dear
    node.status()

    subprocess.run([system_python(), "-IS", "-c", ALL_AT_ONCE, node.socket], user=NOBODY, cwd="/", check=True)


@pytest.mark.parametrize("trick", ["symlink", "hard link", "fifo", "huge", "linked folder"])
def test_an_ad_that_is_not_a_plain_small_file_is_not_read(node, trick):
    starter, bait = node.starter(), node.starter(8).scratch
    ad = starter.scratch / ".machine.ad"
    ad.unlink()
    {
        "symlink": lambda: ad.symlink_to(bait / ad.name),
        "hard link": lambda: os.link(bait / ad.name, ad),
        "fifo": lambda: os.mkfifo(ad),
        "huge": lambda: (ad.write_text("Cpus = 8\n"), os.truncate(ad, 1 << 40)),
        "linked folder": lambda: (starter.scratch / "htcondor").symlink_to(bait),
    }[trick]()

    assert size(starter) == 1


@pytest.fixture
def startd_says_two(node):
    install(node.directory / "condor_status", "#!/bin/sh\nprintf 'Name = \"slot1_1@mock\"\\nCpus = 2\\n\\n'")
    (node.directory / "address").write_text("<127.0.0.1:1>\n")
    node.set_policy(condor_bin=str(node.directory), startd_address_file=str(node.directory / "address"))


def test_a_forged_ad_buys_nothing_where_the_startd_answers(node, startd_says_two):
    starter = node.starter()
    forge(starter, 16)

    assert size(starter) == 2
    assert node.status()["jobs"][0]["slot_cpus_source"] == "startd"


def test_a_job_that_waits_for_the_startd_holds_no_other_up(node, startd_says_two):
    """The startd answers only once the second job has its CPUs."""
    tool, asked, go = (node.directory / name for name in ("condor_status", "asked", "go"))
    tool.write_text(tool.read_text().replace("\n", f"\ntouch {asked}; until [ -e {go} ]; do sleep 0.01; done\n", 1))
    first, second = node.starter(), node.starter(4)
    forge(first, 16)
    first.send(ask_from_child, node.socket, "claim")
    wait.until(asked.exists, "the question", 30)

    assert size(second) == 4
    go.touch()
    assert first.result()["set COREPIN_CPUS"] == "4-5"


def test_a_startd_that_hangs_is_given_up(node, startd_says_two):
    install(node.directory / "condor_status", "#!/bin/sh\nexec sleep 600")
    starter = node.starter()
    forge(starter, 4)

    assert size(starter) == 4
    assert "did not answer" in node.log


def test_a_user_sees_the_names_of_their_own_jobs_only(node):
    node.starter().ask()
    own = node.starter()
    own.launch("/bin/echo")
    jobs = json.loads(subprocess.check_output(["nc", "-U", node.socket], user=NOBODY, input=b"status 1\n"))["jobs"]

    assert [(job["user"], job["job"]) for job in jobs] == [("", ""), ("nobody", f"{own.pid}.0")]
    assert [job["user"] for job in node.status()["jobs"]] == ["root", "nobody"]


def test_the_job_ad_renamed_to_the_machine_ad_buys_nothing(node, startd_says_two):
    starter = node.starter(job_ad='Name = "slot1_1@mock"\nCpus = 16\n')
    job_ad, clock = starter.scratch / ".job.ad", node.directory / "clock"
    wait.until(lambda: clock.touch() or clock.stat().st_mtime_ns > job_ad.stat().st_mtime_ns, "the next tick", 5)
    job_ad.replace(starter.scratch / ".machine.ad")

    assert size(starter) == 2


def test_with_no_trusted_count_the_ad_is_capped_and_marked(node):
    starter = node.starter()
    forge(starter, 10**9)

    assert size(starter) == 16
    assert node.status()["jobs"][0]["slot_cpus_source"] == "unverified ad"


@pytest.mark.parametrize("folder", ["htcondor", "scratch"])
def test_ads_are_found_in_nested_scratch(node, folder):
    starter = node.starter()
    (starter.scratch / ".machine.ad").unlink()
    (starter.scratch / folder).mkdir()
    (starter.scratch / folder / ".machine.ad").write_text("Cpus = 4\n")

    assert size(starter) == 4
