"""Where the wrapper cannot start a job, it does not let the job's end look like the job's own."""

import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from lab.mock_node import NOBODY, install
from plugins.module_utils import paths, wrapper
from plugins.module_utils.policy import Policy
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs

IMPATIENT = "\nTIMEOUT_SECONDS = 0.1\nCLOSING_SECONDS = PAUSE_SECONDS = 0\nmain("


@pytest.fixture
def scratch(public_dir):
    """As HTCondor makes it: the job's own, and closed to the starter."""
    scratch = public_dir / "scratch"
    scratch.mkdir(0o700)
    shutil.chown(scratch, NOBODY)
    return scratch


@pytest.fixture
def start(public_dir, scratch):
    """Starts a job or a login. Returns its output, and the report that the starter would find, or None."""

    def run(program, *, service="", login=False, site_wrapper="", **options):
        text = programs.wrapper(system_python(), service, **options)
        text = text.replace(paths.SWITCHED_OFF, str(public_dir / "off.conf"))
        report = scratch / ".job_wrapper_failure"
        variables = {"_CONDOR_WRAPPER_ERROR_FILE": str(report), "_CONDOR_JOB_PIDS": "123" * login}
        variables["_CONDOR_AssignedMemory"] = f"corepin:{site_wrapper}"
        command = [install(public_dir / "job-wrapper", text.replace("\nmain(", IMPATIENT)), program]
        done = subprocess.run(command, env=variables, user=NOBODY, cwd="/", capture_output=True, text=True, timeout=60)
        is_seen = report.exists() and scratch.stat().st_mode & 0o001
        return done.stdout, report.read_text() if is_seen else None

    return run


@pytest.fixture(params=["gone", "hung"])
def dead_service(request, public_dir):
    with socket.socket(socket.AF_UNIX) as listener:
        if request.param == "hung":
            listener.bind(str(public_dir / "socket"))
            (public_dir / "socket").chmod(0o666)
            listener.listen()
        yield str(public_dir / "socket")


def test_no_job_is_refused_while_pinning_is_switched_off(start, dead_service, public_dir):
    (public_dir / "off.conf").touch()

    assert start("/bin/echo", service=dead_service, refuse=True) == ("\n", None)


@pytest.mark.parametrize(("refuse", "login", "runs"), [(False, False, True), (True, False, False), (True, True, True)])
def test_without_the_service(start, dead_service, public_dir, refuse, login, runs):
    """Refusing a login would end the job beside which it runs."""
    program = install(public_dir / "sshd", "#!/bin/sh\necho ran $COREPIN_CPUS")
    output, report = start(program, service=dead_service, refuse=refuse, login=login)

    assert (output, bool(report)) == ("ran\n" * runs, not runs)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file or directory"),
        ("#! /no/python -u\n", "No such file or directory"),
        ("#!/bin/sh\r\necho\r\n", "No such file or directory"),
        ("echo\n", "Exec format error"),
    ],
)
def test_a_program_that_cannot_be_run_goes_back_with_the_cause(start, public_dir, text, cause):
    program = install(public_dir / "program", text) if text else public_dir / "program"

    assert start(program)[1].startswith(f"corepin: Failed to execute '{program}': {cause}")


def test_a_job_goes_back_when_the_sites_wrapper_is_missing(start):
    assert start("/bin/true", site_wrapper="/no/wrapper")[1].startswith("corepin: Failed to execute '/no/wrapper'")


def test_a_login_that_cannot_start_leaves_its_job_alone(start):
    assert start("/no/sshd", login=True) == ("", None)


@pytest.mark.parametrize("stuck_in", ["connect", "recv"])
@pytest.mark.parametrize("quick_failures", [0, 1, 10, 29, 1000])
def test_the_service_is_given_up_within_three_seconds(monkeypatch, stuck_in, quick_failures):
    """By a clock that moves only where the wrapper waits. Its connections are refused some times, and then hang."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    attempts = iter(range(1000))

    class Connection:
        limit = 1000

        def setsockopt(self, _, __, timeval):
            self.limit = int.from_bytes(timeval[:8], sys.byteorder)

        def settimeout(self, seconds):
            self.limit = seconds

        def connect(self, _):
            if next(attempts) < quick_failures:
                raise ConnectionRefusedError
            if stuck_in == "connect":
                self.recv(0)

        def recv(self, _):
            clock.sleep(self.limit)
            raise TimeoutError

        sendall = close = lambda *_: None

    monkeypatch.setattr(wrapper, "time", clock)
    monkeypatch.setattr(wrapper._socket, "socket", lambda _: Connection())
    with pytest.raises(OSError, match="does not answer"):
        wrapper.ask("/socket", b"claim 1")

    assert 1 < clock.now < 2.9


def test_the_policy_file_says_how_long_to_wait(monkeypatch, tmp_path):
    assert (paths.POLICY, Policy().wrapper_patience_ms) == (wrapper.POLICY, wrapper.TIMEOUT_SECONDS * 1000)
    monkeypatch.setattr(wrapper, "POLICY", str(tmp_path / "policy.json"))
    assert wrapper.configured_timeout() == wrapper.TIMEOUT_SECONDS

    (tmp_path / "policy.json").write_text(Policy(wrapper_patience_ms=75000).dumps())
    assert wrapper.configured_timeout() == 75


@pytest.mark.parametrize(
    ("name", "pids", "is_login"),
    [("sshd", "12", True), ("sshd", "", False), ("sshd", None, True), ("job", "12", False)],
)
def test_the_wrapper_and_its_stand_in_agree_on_what_a_login_is(public_dir, scratch, name, pids, is_login):
    """The stand-in has to work without Python, so it cannot share the wrapper's line."""
    program = install(public_dir / name, "#!/bin/sh\necho ran")
    variables = {"_CONDOR_WRAPPER_ERROR_FILE": f"{scratch}/failure"} | (
        {} if pids is None else {"_CONDOR_JOB_PIDS": pids}
    )
    refusing = programs.wrapper(system_python(), "/no/socket", refuse=True).replace("\nmain(", IMPATIENT)
    stand_in = (programs.FILES / "requeue.sh").read_text().replace("sleep 15", "true")

    for text in refusing, stand_in:
        command = [install(public_dir / "wrapper", text), program]
        assert subprocess.run(command, env=variables, capture_output=True).stdout == (b"ran\n" if is_login else b"")
