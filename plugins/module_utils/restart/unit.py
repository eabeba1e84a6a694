"""The transient unit in which a restart runs, so that a playbook need not outlast a three-day job."""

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

EMPTY_NODE_SECONDS = 900  # longer than a restart takes once the jobs have ended
FIRST_ANSWER_SECONDS = 120  # longer than a node's first try for a place takes
CALL_OFF_SECONDS = 30


def is_running() -> bool:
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
    """Puts the node in line for a restart, or carries on a restart that is stranded."""
    if is_running():
        return
    stored = record.load()
    if not stored or stored.state.is_final or stored.state is State.IN_LINE:
        startd = processes.find_startd()
        old, master = (
            (each.pid, each.started) if each else (0, 0) for each in (startd, startd and processes.read(startd.parent))
        )
        files.remove(paths.CALL_OFF)
        first = State.CLOSING if os.path.exists(paths.CLOSING) else State.IN_LINE  # A closed node has had its turn.
        Record(first, since=now(), order=order, startd=old, master=master).save()
    if call_off:
        ask_to_call_off()
    files.write(paths.RESTARTER, program)
    # Through the interpreter, since /run may forbid execution. A stop must not kill a condor_drain that it runs.
    properties = {"Restart": "on-failure", "RestartSec": "1", "KillMode": "mixed", "TimeoutStopSec": "45"}
    systemd.run(
        paths.RESTARTING, "Restart the HTCondor startd", [python, "-IS", paths.RESTARTER, "restart"], properties
    )


def ask_to_call_off() -> None:
    Path(paths.CALL_OFF).touch()


def leave_line() -> None:
    """Calls the restart off if the node is still waiting for its turn."""
    if stage() is RestartStage.IN_LINE:
        ask_to_call_off()
        deadline = time.monotonic() + FIRST_ANSWER_SECONDS  # It may be waiting for a collector that hangs.
        while is_running() and time.monotonic() < deadline:
            time.sleep(0.3)


def follow(patience: float) -> None:
    """Waits up to `patience` seconds for the restart to end, and longer while no job or other node holds it up."""
    began = time.monotonic()
    while is_running() and time.monotonic() - began <= patience + _extra_patience():
        time.sleep(0.3)


def _extra_patience() -> float:
    stored = record.load()
    if stored and stored.state is State.IN_LINE:
        return FIRST_ANSWER_SECONDS if stored.message in ("", COLLECTOR_IS_NEW) else 0
    startd = processes.find_startd()
    return 0 if startd and processes.starters(startd) else EMPTY_NODE_SECONDS
