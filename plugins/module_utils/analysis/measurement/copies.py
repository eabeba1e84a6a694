"""Runs copies of a command under given affinity masks, and leaves no process or file of theirs behind."""

from __future__ import annotations

import ctypes
import os
import shlex
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import NoReturn

from ... import cpulist
from ...condor import processes
from ...topology.model import Cpus

INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
PR_SET_CHILD_SUBREAPER = 36
POLL_SECONDS = 0.1
OUTPUT_SHOWN = 2000  # bytes
# A command may fail `FAILURES_ALLOWED` times, plus `FAILING_SHARE` times for each of its successful runs.
FAILURES_ALLOWED, FAILING_SHARE = 2, 0.1


@dataclass
class Lane:
    """A lane runs one copy of the command after another, all under the same affinity mask."""

    mask: Cpus
    variables: Mapping[str, str]
    directory: str = ""
    scratch: TemporaryDirectory[str] | None = None  # the scratch directory of the running copy
    runs: int = 0  # successful runs
    seconds: float = 0  # time from the lane's start to the end of its last successful run

    @property
    def output(self) -> str:
        """Returns the path of the file that takes the running copy's stdout and stderr."""
        return f"{self.directory}/_condor_stdout"

    def new_scratch(self) -> str:
        """Removes the last copy's scratch directory, and returns an empty one for the next copy."""
        if self.scratch:
            with suppress(OSError):  # Whatever is left is removed with the lane's directory.
                self.scratch.cleanup()
        self.scratch = TemporaryDirectory(dir=self.directory)
        return self.scratch.name


class Runner:
    """Runs copies of a command in lanes, and counts the runs that succeed and fail."""

    def __init__(self) -> None:
        # Children that we already have, such as the `tee` of `> >(tee log)`, must not be killed.
        self._inherited = processes.child_pids(os.getpid())
        self.runs = 0
        self.failures: list[str] = []  # a message for each copy that failed

    @contextmanager
    def supervising(self) -> Iterator[None]:
        """Supervises the copies during a `with` block, and kills all that remain at its end.

        It makes this process a subreaper, so that a process whose parent dies becomes our child and can be found. It
        also turns each interrupt into `SystemExit`. Both changes outlast the block.
        """
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number in INTERRUPTS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # An ignored signal, as under nohup, stays ignored.
                signal.signal(number, _interrupt)
        with _blocked(signal.SIGCHLD):
            try:
                yield
            finally:
                self._kill_all()  # An interrupt may have cut short the clean-up of `runs_per_second`.

    def runs_per_second(
        self, command: Sequence[str], lanes: Sequence[Lane], seconds: float, poll: Callable[[], None]
    ) -> float:
        """Runs the command over and over in all lanes, and returns the successful runs per second of them all.

        It goes on for `seconds`, and until a copy has succeeded in each lane. It regularly calls `poll`, which may
        raise an exception to stop it.

        Raises `ValueError` if the command cannot be run, or fails too often.
        """
        with ExitStack() as cleanup:
            for lane in lanes:
                lane.directory = cleanup.enter_context(TemporaryDirectory(prefix="corepin-measure-"))
            cleanup.callback(self._kill_all)
            start = polled = time.monotonic()
            running = {_spawn(command, lane): lane for lane in lanes}
            while time.monotonic() < start + seconds or not all(lane.runs for lane in lanes):
                if time.monotonic() > polled + POLL_SECONDS:
                    poll()
                    polled = time.monotonic()
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    signal.sigtimedwait([signal.SIGCHLD], POLL_SECONDS)
                elif ended := running.pop(pid, None):
                    if status:
                        self._count_failure(_failure_message(command, ended, status))
                    else:
                        self.runs += 1
                        ended.runs, ended.seconds = ended.runs + 1, time.monotonic() - start
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(pid, signal.SIGKILL)  # HTCondor too kills what a job leaves running.
                    running[_spawn(command, ended)] = ended
        return sum(lane.runs / lane.seconds for lane in lanes)

    def _count_failure(self, message: str) -> None:
        """Records a failed copy, and raises `ValueError` if too many have failed.

        A copy that fails uses up time, but does not count as work.
        """
        self.failures.append(message)
        if len(self.failures) > FAILURES_ALLOWED + FAILING_SHARE * self.runs:
            raise ValueError(message)

    def _kill_all(self) -> None:
        """Kills all processes that the copies have started, and waits for them.

        The children of each process that dies become our children, so this goes on until there are none.
        """
        with _blocked(*INTERRUPTS):
            while children := processes.child_pids(os.getpid()) - self._inherited:
                for pid in children:
                    with suppress(PermissionError):  # A process that has changed its user is only waited for.
                        os.kill(pid, signal.SIGKILL)
                for pid in children:
                    os.waitpid(pid, 0)


def _interrupt(number: int, _: object) -> NoReturn:
    """Handles an interrupt by raising `SystemExit` with the status that a shell would report."""
    signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)  # A second interrupt must not stop the clean-up.
    raise SystemExit(128 + number)


def _spawn(command: Sequence[str], lane: Lane) -> int:
    """Starts a copy of the command in the lane, and returns its pid.

    This process takes on the lane's mask for a moment, so that the copy has the mask from its first instruction on.
    """
    own_mask, scratch = os.sched_getaffinity(0), lane.new_scratch()
    os.sched_setaffinity(0, lane.mask)
    try:
        return os.posix_spawnp(
            command[0],
            list(command),
            {**os.environ, **lane.variables, "TMPDIR": scratch, "_CONDOR_SCRATCH_DIR": scratch},
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_OPEN, 1, lane.output, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
            setpgroup=0,
            setsigmask=(),
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these, and the copy must not inherit that.
        )
    except OSError as error:
        raise ValueError(f"{shlex.quote(command[0])} cannot be run: {error.strerror}") from None
    finally:
        os.sched_setaffinity(0, own_mask)


def _failure_message(command: Sequence[str], lane: Lane, status: int) -> str:
    """Returns a message that says how a copy failed, and quotes the end of its output."""
    code = os.waitstatus_to_exitcode(status)
    how = f"failed with status {code}" if code > 0 else f"was killed by signal {-code} ({signal.strsignal(-code)})"
    output = ""
    with suppress(FileNotFoundError), open(lane.output, "rb") as file:
        file.seek(max(os.path.getsize(lane.output) - OUTPUT_SHOWN, 0))
        output = file.read().decode(errors="replace").strip()
    said = f"Its output ends with:\n{output}" if output else "It printed nothing."
    return f"{shlex.quote(command[0])} {how}, on CPUs {cpulist.render(lane.mask)}. {said}"


@contextmanager
def _blocked(*signals: int) -> Iterator[None]:
    """Blocks the signals for the duration of a `with` block."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
