"""`corepin measure`, with real copies and masks. A namespace of its own hides the other tests, so it looks idle."""

import json
import os
import pty
import subprocess
import time

import pytest

from lab import wait
from lab.mock_node import NOBODY
from plugins.module_utils import cpulist
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs

CPUS = sorted(os.sched_getaffinity(0))[:2]
MASK = "grep Cpus_allowed_list /proc/self/status | cut -f 2"


class Namespace:
    """Runs commands as an ordinary user, on two CPUs."""

    def __init__(self, directory, init):
        self.directory, self.init = directory, init

    def start(self, *command, **options):
        enter = ["nsenter", f"--target={self.init}", "--pid", "--mount", f"--wdns={self.directory}"]
        user = [f"--setuid={NOBODY}", f"--setgid={NOBODY}", "taskset", "-c", cpulist.render(CPUS)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = {"PATH": "/usr/bin:/bin", "TMPDIR": str(self.directory / "tmp")}
        return subprocess.Popen([*enter, *user, *command], env=environment, text=True, **pipes)

    def run(self, *command):
        process = self.start(*command)
        return (*process.communicate(timeout=120), process.returncode)

    def measure(self, *arguments):
        return self.run("./corepin", "measure", *arguments)

    def result(self, *arguments):
        output, errors, status = self.measure("--json", *arguments)
        assert status == 0, errors
        return json.loads(output)

    def wait_for(self, name):
        deadline = time.monotonic() + 60
        while not (self.directory / name).exists():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def leftovers(self):
        return [*set(self.run("ps", "-eo", "comm=")[0].split()) - {"init", "ps"}, *(self.directory / "tmp").iterdir()]


@pytest.fixture
def idle(public_dir):
    (public_dir / "corepin").write_bytes(programs.command(system_python()))
    (public_dir / "corepin").chmod(0o755)
    (public_dir / "init").symlink_to("/bin/sleep")
    (public_dir / "tmp").mkdir()
    for directory in public_dir, public_dir / "tmp":
        os.chown(directory, NOBODY, NOBODY)
    script = f"echo; exec {public_dir}/init infinity"
    command = ["unshare", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield Namespace(public_dir, int(subprocess.check_output(["pgrep", "-P", str(holder.pid)])))
        holder.kill()


def slower(when):
    return ["--", "sh", "-c", f'case "$({MASK})" in *[-,]*) mask=wide;; esac; [ {when} ] && sleep 0.4; sleep 0.05']


def test_a_command_that_is_faster_on_cpus_of_its_own_gets_the_lines_for_them(idle):
    output, errors, status = idle.measure("--seconds", "10", *slower('-n "$mask"'))

    assert status == 0, errors
    assert "none of our ways did clearly more work than HTCondor's own pinning" in output
    assert output.endswith("group_vars:\nexecute_node_confine: cpus\nexecute_node_fill: balance\n")
    assert errors.startswith("Rounds: 0 done; ")


def test_a_command_that_is_slower_on_them_is_found_too(idle):
    result = idle.result("--seconds", "10", *slower('-z "$mask"'))

    assert (result["verdict"], result["best_of_stock"]) == ("stock does as well", "unpinned")
    assert result["workloads"]["command"]["balance"]["high"] < 0.8


def test_copies_have_their_masks_htcondors_variables_and_scratch_directories_of_their_own(idle):
    job = f'echo $({MASK}) $COREPIN_CPUS $OMP_NUM_THREADS $MKL_NUM_THREADS "$1" $TMPDIR >> seen; sleep 0.1'
    result = idle.result("--seconds", "5", "--cpus", "1", "--", "sh", "-c", job, "job", "--json")
    seen = [line.split() for line in (idle.directory / "seen").read_text().splitlines()]

    assert {line[0] for line in seen} == {mask for masks in result["masks"].values() for mask in masks}
    assert result["masks"]["balance"] == list(map(str, CPUS))
    assert all(line[1:5] == [line[0], "1", "1", "--json"] for line in seen)
    assert len({line[5] for line in seen}) >= 2 * 2 * result["rounds"]
    assert idle.leftovers() == []


def test_each_copy_starts_in_an_empty_directory(idle):
    job = '[ -z "$(ls -A $TMPDIR)" ] && mkdir $TMPDIR/work && sleep 0.05'

    assert idle.result("--seconds", "5", "--", "sh", "-c", job)["failed_runs"] == 0
    assert idle.leftovers() == []


def test_a_command_that_fails_now_and_then_gets_a_result_with_the_count(idle):
    job = "mkdir first || mkdir second || exec sleep 0.05; exit 1"
    output, errors, status = idle.measure("--seconds", "5", "--", "sh", "-c", job)

    assert status == 0, errors
    assert "Runs that failed: 2." in output


def test_without_a_command_its_own_two_workloads_run(idle):
    """A real measurement of them would take long on a busy machine, so this one stops after each has run once."""
    _, errors, status = idle.measure("--seconds", "1")
    program = (
        "from corepin.analysis.measurement.rounds import own_workloads as own; import json; print(json.dumps(own()))"
    )
    commands = json.loads(idle.run("env", "PYTHONPATH=corepin", system_python(), "-c", program)[0])

    assert status == 1 and "allow " in errors
    assert list(commands) == ["cpu", "memory"]
    for command in commands.values():
        assert idle.run("env", "OMP_NUM_THREADS=2", *command) == ("", "", 0)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["sh", "-c", "echo no input >&2; printf '\\377'; exit 3"], "sh failed with status 3, on CPUs "),
        (["sh", "-c", "echo no input; kill -SEGV $$"], "sh was killed by signal 11 (Segmentation fault)"),
    ],
)
def test_a_command_that_fails_is_reported_with_its_output(idle, command, message):
    output, errors, status = idle.measure("--", *command)

    assert (output, status) == ("", 1)
    assert message in errors
    assert "Its output ends with:\nno input" in errors
    assert idle.leftovers() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--", "./analysis input"], "'./analysis input' cannot be run: No such file"),
        (["--seconds", "2", "--", "sleep", "60"], "no run ended within 2 s"),
        (["--seconds", "7", "--", "sleep", "1.5"], "s are too few for 3; allow "),
        (["--cpus", "3"], "a copy cannot have 3 CPUs, since there are only 2"),
        (["--load", "150%"], "the load must be a share of the machine up to 100%"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(idle, arguments, message):
    output, errors, status = idle.measure(*arguments)

    assert (output, status, idle.leftovers()) == ("", 1, [])
    assert message in errors


@pytest.mark.parametrize(("signal", "status"), [("INT", 130), ("TERM", 143), ("HUP", 129)])
def test_an_interrupt_leaves_no_process_behind(idle, signal, status):
    job = "trap '' INT TERM HUP; (setsid sleep 600 &); touch $TMPDIR/big started; sleep 600"
    process = idle.start("env", "--default-signal", "./corepin", "measure", "--", "sh", "-c", job)
    idle.wait_for("started")
    idle.run("pkill", f"-{signal}", "--exact", "corepin")

    assert (process.wait(60), idle.leftovers()) == (status, [])


def test_a_process_that_the_shell_gave_it_survives(idle):
    idle.run("bash", "-c", "exec ./corepin measure --seconds 5 -- sleep 0.1 > >(cat > log; touch done)")
    idle.wait_for("done")

    assert "Copies at a time: 2" in (idle.directory / "log").read_text()


def hog(idle):
    """It ends by itself, in case a test fails before killing it."""
    return idle.start("timeout", "60", "yes", stdout=subprocess.DEVNULL)


def test_a_busy_machine_is_refused_by_the_name_of_what_runs(idle):
    with hog(idle):
        _, errors, status = idle.measure("--", "touch", "ran")
        idle.run("pkill", "yes")

    assert status == 1
    assert errors.startswith("corepin: this machine is not idle: other programs are using ") and "yes (pid " in errors
    assert not (idle.directory / "ran").exists()


def test_a_round_that_another_program_disturbs_is_discarded(idle):
    job = "echo >> runs; [ $(wc -l < runs) -gt 8 ] && touch started; sleep 0.1"
    process = idle.start("./corepin", "measure", "--json", "--seconds", "10", "--", "sh", "-c", job)
    idle.wait_for("started")
    with hog(idle):
        wait.until(lambda: idle.run("ps", "-C", "yes", "-o", "times=")[0].strip() not in ("", "0"), "a CPU second", 60)
        idle.run("pkill", "yes")
    result = json.loads(process.communicate()[0])

    assert "yes (pid " in result["discarded"][0]
    assert result["rounds"] >= 3


def test_a_terminal_shows_progress_on_one_line(idle):
    ours, theirs = pty.openpty()
    idle.start("./corepin", "measure", "--seconds", "4", "--", "sleep", "0.1", stderr=theirs).communicate()
    shown = os.read(ours, 10000).decode()

    assert shown.count("s left") >= 2
    assert "\n" not in shown and shown.endswith("\r\x1b[K")
