"""What the service tells starters and the startd: a job's history, second starts, and whether the wrapper works."""

import os
import select
import socket
import subprocess
from pathlib import Path

import pytest

from lab import wait
from lab.mock_node import NOBODY, ask_from_child

AWAITS = "COREPIN_AWAITS_SECOND_START"


def spawn(command, scratch):
    environment = {"_CONDOR_WRAPPER_ERROR_FILE": f"{scratch}/.job_wrapper_failure"}
    return subprocess.Popen(command, env=environment, user=NOBODY, cwd="/").pid


def test_the_starter_has_the_placement_before_the_job_begins(node):
    starter = node.starter(4).listen()
    starter.launch("/bin/echo")

    assert starter.history == {
        "ChirpPinStatus": "mask",
        "ChirpPinnedCpus": "0-3",
        "ChirpPinnedCores": 2,
        "ChirpPinnedSockets": 1,
        "ChirpPinnedNumaNodes": 1,
        "ChirpMoves": 0,
        "ChirpSplit": False,
        "ChirpSplitCaches": False,
        "ChirpSlotCpusPerCpu": 1,
        "ChirpMaxRequestCpus": 16,
    }


def test_the_placement_is_sent_again_until_it_has_arrived_even_by_the_next_service(node):
    starter = node.starter().listen(deaf_to=2)
    assert starter.launch("/bin/echo", "ran") == "ran"
    node.kill_service()
    assert starter.history == {}
    node.start_service()

    assert wait.until(lambda: node.status() and starter.history, "the history", 30)["ChirpPinnedCpus"] == "0"


def test_the_service_connects_to_no_address_but_the_starters_own(node):
    starter = node.starter()
    with socket.create_server(("127.0.0.1", 0)) as other:
        (starter.scratch / ".chirp.config").write_text(f"127.0.0.1 {other.getsockname()[1]} secret\n")

        assert "set COREPIN_CPUS" in starter.ask()
        assert not select.select([other], [], [], 0)[0]


def test_starters_look_for_a_second_start_only_until_the_wait_for_it_has_lapsed(node):
    starter, ready = node.starter(job_ad='GlobalJobId = "ap#7.0#$(1)"\n'), node.directory / "ready"
    assert AWAITS not in ready.read_text()
    starter.call(spawn, [node.wrapper, "/no/program"], starter.scratch)
    wait.until(lambda: AWAITS in ready.read_text(), "the job to be awaited", 30)
    (note,) = (node.directory / "second-starts").iterdir()
    assert note.read_text() == "ap#7.0#$(1)\n"

    os.utime(note, (0, 0))
    node.status()
    assert (AWAITS in ready.read_text(), note.exists()) == (False, False)


def test_only_a_starters_own_child_can_ask_for_a_second_start(node):
    node.starter().launch("/bin/sh", "-c", f"echo unrunnable 1 | nc -U {node.socket}; true", PATH="/usr/bin")
    node.starter().call(ask_from_child, node.socket, "check")

    assert AWAITS not in (node.directory / "ready").read_text()


@pytest.mark.parametrize("pushes", [False, True])
def test_new_counts_are_sent_to_the_collector_only_where_the_site_wants_that(node, pushes):
    before = node.attributes
    node.set_policy(push_counts=pushes)
    node.starter().ask()
    node.starter().ask("check")

    assert (node.attributes["CpuPinnedJobs"], node.attributes["-"] != before["-"]) == ("1", pushes)


@pytest.mark.parametrize(
    ("file", "damage"),
    [("wrapper", "rm"), ("wrapper", "truncate --size 2000"), ("wrapper", "chmod 700"), ("docker", "ln -sf /bin/false")],
)
def test_starters_do_without_us_while_a_file_is_broken_and_get_no_signal(node, file, damage):
    path, ready, starter = node.directory / file, node.directory / "ready", node.starter()
    assert ready.read_text().startswith(f"COREPIN_WRAPPER = {node.wrapper}\n")
    content = path.read_bytes()
    subprocess.run([*damage.split(), path], check=True)

    wait.until(lambda: "does not work" in node.attributes["CorepinFault"], "the fault", 30)
    assert (ready.exists(), node.attributes["CpuPinningReady"]) == (False, "false")
    assert starter.call(os.getpid) == starter.pid, "a SIGHUP would have ended it"

    path.unlink(missing_ok=True)
    Path(path).write_bytes(content)
    path.chmod(0o755)
    wait.until(ready.exists, "the wrapper to be used again", 30)
