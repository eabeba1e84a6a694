"""Where the wrapper cannot start a job, it does not let the job's end look like the job's own."""

import select
import shutil
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from lab.mock_node import NOBODY, install
from plugins.module_utils.node import wrapper
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs

IMPATIENT = "\nPATIENCE = 0.1\nCLOSING_SECONDS = HOLD_SECONDS = 0\nmain("


@pytest.fixture
def scratch(public_dir):
    """As HTCondor makes it: the job's own, and closed to the starter."""
    scratch = public_dir / "scratch"
    scratch.mkdir(0o700)
    shutil.chown(scratch, NOBODY)
    (scratch / ".machine.ad").write_text('Machine = "node1"\n')
    return scratch


@pytest.fixture
def start(public_dir, scratch):
    """Starts a job or a login. Returns its output, and the report that the starter would find, or None."""

    def run(program, *, python=None, service="", environment=None, login=False, **options):
        text = programs.wrapper(python or system_python(), service, helpers=str(public_dir), **options)
        report = scratch / ".job_wrapper_failure"
        variables = {"_CONDOR_WRAPPER_ERROR_FILE": str(report), "_CONDOR_MACHINE_AD": str(scratch / ".machine.ad")}
        variables |= {"_CONDOR_JOB_PIDS": "123" * login, **(environment or {})}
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


@pytest.mark.parametrize(("refuse", "login", "runs"), [(False, False, True), (True, False, False), (True, True, True)])
def test_without_the_service(start, dead_service, public_dir, refuse, login, runs):
    """Refusing a login would end the job beside which it runs."""
    program = install(public_dir / "sshd", "#!/bin/sh\necho ran $COREPIN_CPUS")
    output, report = start(program, service=dead_service, refuse=refuse, login=login)

    assert (output, bool(report)) == ("ran\n" * runs, not runs)


def test_a_program_that_cannot_be_run_is_reported_to_the_startd_and_at_last_goes_back(start, public_dir):
    with socket.create_server(("127.0.0.1", 0)) as starter:
        (public_dir / "chirp").write_text(f"127.0.0.1 {starter.getsockname()[1]} secret\n")
        _, report = start('/no/"such"\nprogram', environment={"_CONDOR_CHIRP_CONFIG": str(public_dir / "chirp")})
        sent = dict(line.split(" ", 2)[1:] for line in starter.accept()[0].makefile().read().splitlines()[1:])

    assert abs(int(sent.pop("ChirpCannotRunAt")) - time.time()) < 600
    assert sent == {
        "ChirpCannotRun": "\"Failed to execute '/no/?such??program': No such file or directory\"".replace(" ", "\\ "),
        "ChirpCannotRunErrno": "2",
        "ChirpCannotRunOn": '"node1"',
    }
    assert "Failed to execute" in report


def test_without_a_way_to_the_startd_it_goes_back_too(start, scratch):
    (scratch / ".machine.ad").unlink()

    assert "Failed to execute '/no/program'" in start("/no/program")[1]


def test_a_job_goes_back_when_the_sites_wrapper_is_missing(start):
    assert start("/bin/true", site_wrapper="/no/wrapper")[1].startswith("corepin: Failed to execute '/no/wrapper'")


@pytest.mark.parametrize(("mode", "is_held"), [(0o644, False), (0o700, True)])
def test_it_is_held_where_the_sites_wrapper_fails_and_the_node_stays_open(start, public_dir, mode, is_held):
    (public_dir / "theirs").touch(mode)
    with socket.create_server(("127.0.0.1", 0)) as starter:
        (public_dir / "chirp").write_text(f"127.0.0.1 {starter.getsockname()[1]} secret\n")
        start(
            "/bin/true",
            site_wrapper=public_dir / "theirs",
            environment={"_CONDOR_CHIRP_CONFIG": str(public_dir / "chirp")},
        )

        assert bool(select.select([starter], [], [], 0)[0]) == is_held


def test_a_starter_that_reads_our_file_again_keeps_the_sites_wrapper(public_dir):
    (public_dir / "corepin").mkdir()
    ours = install(public_dir / "corepin-wrapper", programs.wrapper(system_python(), ""))
    self_test = install(public_dir / "corepin/self-test", (programs.FILES / "self-test.sh").read_text())
    first, second = (
        subprocess.check_output([self_test, "starter", "run", named], text=True) for named in ("/site", ours)
    )

    assert (first, second) == (
        f"COREPIN_SITE_WRAPPER = /site\nCOREPIN_WRAPPER = {ours}\n",
        f"COREPIN_WRAPPER = {ours}\n",
    )


@pytest.mark.parametrize("login", [False, True])
def test_when_python_has_gone_a_job_goes_back_and_a_login_only_fails(start, public_dir, login):
    install(public_dir / "python3", (programs.FILES / "requeue.sh").read_text())
    _, report = start("/usr/sbin/sshd", python="/gone/python3", login=login)

    assert report == (None if login else "corepin-wrapper: its Python, python3, is missing\n")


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
        wrapper.ask("/socket", b"claim")

    assert 1 < clock.now < 2.9
