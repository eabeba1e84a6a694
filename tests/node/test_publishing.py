"""What the service tells starters and the startd: a job's history, holds, and whether the wrapper works."""

import select
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from lab import wait
from lab.mock_node import NOBODY, ask_from_child

HUNG_UP = []  # in a starter's process


def note_hangups():
    signal.signal(signal.SIGHUP, lambda *_: HUNG_UP.append(True))


def was_hung_up():
    return bool(HUNG_UP)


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


def test_a_job_whose_program_cannot_be_run_is_in_the_slots_ads_until_its_starter_has_gone(node):
    starter, before = node.starter(), node.attributes
    starter.call(spawn, [node.wrapper, '/no/"such"\nprogram'], starter.scratch)
    held = wait.until(lambda: node.attributes["CorepinHold"] != "undefined" and node.attributes, "the hold", 30)

    assert f'"slot1_{starter.pid}" && JobId == "{starter.pid}.0"' in held["CorepinHold"]
    assert "{\"Failed to execute '/no/?such??program': (errno=2: 'No such file or directory')\", 2}" in str(
        held["CorepinHold"]
    )
    assert held["-"] != before["-"], "the startd is to act on it at once"
    starter.end()
    wait.until(lambda: node.attributes["CorepinHold"] == "undefined", "the hold to go", 30)


def test_only_a_starters_own_child_can_have_its_job_held(node):
    node.starter().launch("/bin/sh", "-c", f"echo hold 1 2 forged | nc -U {node.socket}; true", PATH="/usr/bin")
    node.starter().call(ask_from_child, node.socket, "check")

    assert node.attributes["CorepinHold"] == "undefined"


@pytest.mark.parametrize("pushes", [False, True])
def test_new_counts_are_sent_to_the_collector_only_where_the_site_wants_that(node, pushes):
    before = node.attributes
    node.set_policy(push_counts=pushes)
    node.starter().ask()
    node.starter().ask("check")

    assert (node.attributes["CpuPinnedJobs"], node.attributes["-"] != before["-"]) == ("1", pushes)


@pytest.mark.parametrize(
    ("file", "damage"),
    [("wrapper", "rm"), ("wrapper", "truncate --size 2000"), ("env", "chmod 700"), ("docker", "ln -sf /bin/false")],
)
def test_starters_do_without_us_while_a_file_is_broken_and_those_that_wait_are_told(node, file, damage):
    path, ready, starter = node.directory / file, node.directory / "ready", node.starter()
    starter.call(note_hangups)
    assert ready.read_text().startswith(f"COREPIN_WRAPPER = {node.wrapper}\n")
    content = path.read_bytes()
    subprocess.run([*damage.split(), path], check=True)

    wait.until(lambda: "does not work" in node.attributes["CorepinFault"], "the fault", 30)
    assert (ready.exists(), starter.call(was_hung_up), node.attributes["CpuPinningReady"]) == (False, True, "false")

    path.unlink(missing_ok=True)
    Path(path).write_bytes(content)
    path.chmod(0o755)
    wait.until(ready.exists, "the wrapper to be used again", 30)
