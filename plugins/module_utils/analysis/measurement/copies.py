"""Runs copies of a command under given masks, and leaves nothing of them behind."""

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
LOOK_SECONDS = 0.1
OUTPUT_SHOWN = 2000  # bytes
# A command may fail this often, and in this share of its other runs.
FAILURES_ALLOWED, FAILING_SHARE = 2, 0.1


@dataclass
class Lane:
    """Runs one copy after another."""

    mask: Cpus
    variables: Mapping[str, str]
    directory: str = ""
    scratch: TemporaryDirectory[str] | None = None  # of the copy that runs now
    runs: int = 0
    seconds: float = 0  # until the last of them ended

    @property
    def output(self) -> str:
        return f"{self.directory}/_condor_stdout"

    def new_scratch(self) -> str:
        """Returns an empty directory for the next copy, so that no copy finds the files of another."""
        if self.scratch:
            with suppress(OSError):  # what is left goes with the lane's directory
                self.scratch.cleanup()
        self.scratch = TemporaryDirectory(dir=self.directory)
        return self.scratch.name


class Runner:
    def __init__(self) -> None:
        self._inherited = processes.child_pids(os.getpid())  # such as the `tee` of `> >(tee log)`
        self.runs = 0
        self.failures: list[str] = []  # a message for each copy that failed

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Makes a copy's orphans our children, so that they can be found, and makes each interrupt an exception."""
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number in INTERRUPTS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as it is under nohup
                signal.signal(number, _interrupt)
        with _blocked(signal.SIGCHLD):
            try:
                yield
            finally:
                self._kill_all()  # an interrupt may have come just as a turn was cleaning up

    def runs_per_second(
        self, command: Sequence[str], lanes: Sequence[Lane], seconds: float, look: Callable[[], None]
    ) -> float:
        """Keeps all lanes filled for that long, and until each has finished a copy. `look` may raise to stop that."""
        with ExitStack() as cleanup:
            for lane in lanes:
                lane.directory = cleanup.enter_context(TemporaryDirectory(prefix="corepin-measure-"))
            cleanup.callback(self._kill_all)
            start = looked = time.monotonic()
            running = {_spawn(command, lane): lane for lane in lanes}
            while time.monotonic() < start + seconds or not all(lane.runs for lane in lanes):
                if time.monotonic() > looked + LOOK_SECONDS:
                    look()
                    looked = time.monotonic()
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    signal.sigtimedwait([signal.SIGCHLD], LOOK_SECONDS)
                elif ended := running.pop(pid, None):
                    if status:
                        self._count_failure(_failure(command, ended, status))
                    else:
                        self.runs += 1
                        ended.runs, ended.seconds = ended.runs + 1, time.monotonic() - start
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(pid, signal.SIGKILL)  # as HTCondor does with what a job leaves running
                    running[_spawn(command, ended)] = ended
        return sum(lane.runs / lane.seconds for lane in lanes)

    def _count_failure(self, message: str) -> None:
        """A copy that fails takes its time, and does no work."""
        self.failures.append(message)
        if len(self.failures) > FAILURES_ALLOWED + FAILING_SHARE * self.runs:
            raise ValueError(message)

    def _kill_all(self) -> None:
        """The children of each process that dies become ours, so this goes on until there are none."""
        with _blocked(*INTERRUPTS):
            while children := processes.child_pids(os.getpid()) - self._inherited:
                for pid in children:
                    with suppress(PermissionError):  # one that has changed its user is waited for
                        os.kill(pid, signal.SIGKILL)
                for pid in children:
                    os.waitpid(pid, 0)


def _interrupt(number: int, _: object) -> NoReturn:
    signal.pthread_sigmask(signal.SIG_BLOCK, INTERRUPTS)  # a second one must not stop the clean-up
    raise SystemExit(128 + number)


def _spawn(command: Sequence[str], lane: Lane) -> int:
    """The copy inherits its mask, so it has it from its first instruction on."""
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
            setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # which Python ignores
        )
    except OSError as error:
        raise ValueError(f"{shlex.quote(command[0])} cannot be run: {error.strerror}") from None
    finally:
        os.sched_setaffinity(0, own_mask)


def _failure(command: Sequence[str], lane: Lane, status: int) -> str:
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
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
