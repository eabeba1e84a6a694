"""Runs a restart in a transient systemd unit, so that a playbook need not outlast a three-day job.

A restart is stranded if it has begun and its program is gone. line.py explains the line in which nodes wait.
"""

from __future__ import annotations

import os
import time
from pathlib import Path

from .. import files, paths, systemd
from ..condor import processes
from . import record
from .daemons import now
from .line import COLLECTOR_IS_NEW
from .record import Order, Record
from .states import TRANSITIONS, Event, RestartStage, State

EMPTY_NODE_SECONDS = 900  # This is longer than a restart takes once the jobs have ended.
FIRST_ANSWER_SECONDS = 120  # This is longer than a node's first try for a restart ticket takes.
CALL_OFF_SECONDS = 30


def is_running() -> bool:
    """Returns whether the restart's systemd unit exists."""
    return os.path.exists(paths.RESTARTING)


def stage() -> RestartStage:
    """Returns the stage of a restart that has begun and not ended, or NONE if there is no such restart."""
    stored = record.load()
    state = stored.state if stored else State.CALLED_OFF
    if is_running():
        stages = {State.IN_LINE: RestartStage.IN_LINE, State.CALLING_OFF: RestartStage.CALLING_OFF}
        return stages.get(state, RestartStage.RESTARTING)
    may_be_closed = os.path.exists(paths.CLOSING) or not (state.is_final or state is State.IN_LINE)
    return RestartStage.STRANDED if may_be_closed else RestartStage.NONE


def can_be_called_off() -> bool:
    """Returns whether the restart is still at a point where the startd has not been told to stop."""
    stored = record.load()
    return bool(stored and Event.CALL_OFF in TRANSITIONS.get(stored.state, {}))


def start(python: str, program: bytes, order: Order, call_off: bool = False) -> None:
    """Starts the systemd unit, which puts the node in line for a restart or carries on a stranded one.

    It does nothing if the unit runs already. A stranded restart whose record shows it past the line keeps its own
    orders, and ignores `order`. `program` is the content of the file that `python` is to run. With `call_off`, the unit
    only calls the restart off.
    """
    if is_running():
        return
    stored = record.load()
    if not stored or stored.state.is_final or stored.state is State.IN_LINE:
        startd = processes.find_startd()
        master = processes.read(startd.parent) if startd else None
        files.remove(paths.CALL_OFF)
        first = State.CLOSING if os.path.exists(paths.CLOSING) else State.IN_LINE  # A closed node has had its turn.
        Record(first, since=now(), order=order, startd=_identity(startd), master=_identity(master)).save()
    if call_off:
        ask_to_call_off()
    files.write(paths.RESTARTER, program)
    # The program is given to the interpreter, since /run may forbid execution. With KillMode=mixed, stopping the unit
    # does not kill a condor_drain that the program runs.
    properties = {"Restart": "on-failure", "RestartSec": "1", "KillMode": "mixed", "TimeoutStopSec": "45"}
    systemd.run(
        paths.RESTARTING, "Restart the HTCondor startd", [python, "-IS", paths.RESTARTER, "restart"], properties
    )


def ask_to_call_off() -> None:
    """Creates the file that asks the restart's program to call the restart off. It does not wait for that."""
    Path(paths.CALL_OFF).touch()


def leave_line() -> None:
    """Calls the restart off if the node is still waiting for its turn, and otherwise does nothing.

    It then waits up to FIRST_ANSWER_SECONDS for the systemd unit to end.
    """
    if stage() is RestartStage.IN_LINE:
        ask_to_call_off()
        deadline = time.monotonic() + FIRST_ANSWER_SECONDS  # The program may be waiting for a collector that hangs.
        while is_running() and time.monotonic() < deadline:
            time.sleep(0.3)


def follow(timeout: float) -> None:
    """Waits until the restart's systemd unit has ended, or the time is up. It raises no error in the second case.

    The time is `timeout` seconds while a job or the line holds the restart up. It is longer for a node that has no jobs
    left, or still awaits the collector's first usable answer; see `_extra_seconds`.
    """
    began = time.monotonic()
    while is_running() and time.monotonic() - began <= timeout + _extra_seconds():
        time.sleep(0.3)


def _identity(process: processes.Process | None) -> tuple[int, int]:
    """Returns the pid and start time by which a Record names a process, or zeros for no process."""
    return (process.pid, process.started) if process else (0, 0)


def _extra_seconds() -> float:
    """Returns how many seconds `follow` waits beyond its timeout.

    A node in line gets time for the collector's first usable answer, and a node without jobs gets time to finish. A
    restart that a job or the line holds up gets none.
    """
    stored = record.load()
    if stored and stored.state is State.IN_LINE:
        return FIRST_ANSWER_SECONDS if stored.message in ("", COLLECTOR_IS_NEW) else 0
    startd = processes.find_startd()
    return 0 if startd and processes.starters(startd) else EMPTY_NODE_SECONDS
