"""The transient unit in which a restart runs, so that a playbook need not outlast a three-day job."""

from __future__ import annotations

import os
import time
from pathlib import Path

from .. import files, paths, systemd
from ..condor import processes
from . import record
from .daemons import now
from .record import Order, Record
from .states import TRANSITIONS, Event, RestartStage, State

EMPTY_NODE_SECONDS = 900  # longer than a restart takes once the jobs have ended
CALL_OFF_SECONDS = 30


def is_running() -> bool:
    return os.path.exists(paths.RESTARTING)


def stage() -> RestartStage:
    """Returns the stage of a restart that has begun and not ended, or NONE if there is no such restart."""
    stored = record.load()
    if is_running():
        return RestartStage.CALLING_OFF if stored and stored.state is State.CALLING_OFF else RestartStage.RESTARTING
    return (
        RestartStage.STRANDED
        if os.path.exists(paths.CLOSING) or (stored and not stored.state.is_final)
        else RestartStage.NONE
    )


def can_be_called_off() -> bool:
    """Returns whether the restart is still at a point where the startd has not been told to stop."""
    stored = record.load()
    return bool(stored and Event.CALL_OFF in TRANSITIONS.get(stored.state, {}))


def start(python: str, program: bytes, order: Order, call_off: bool = False) -> None:
    """Begins a restart, or carries on one that is stranded."""
    if is_running():
        return
    stored = record.load()
    if not stored or stored.state.is_final:
        startd = processes.find_startd()
        old, master = (
            (each.pid, each.started) if each else (0, 0) for each in (startd, startd and processes.read(startd.parent))
        )
        files.remove(paths.CALL_OFF)
        Record(State.CLOSING, since=now(), order=order, startd=old, master=master).save()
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


def follow(patience: float) -> None:
    """Waits for the restart to end. It waits `patience` seconds for running jobs, and longer on an empty node."""
    began = time.monotonic()
    while is_running():
        startd = processes.find_startd()
        is_busy = startd and processes.starters(startd)
        if time.monotonic() - began > (patience if is_busy else patience + EMPTY_NODE_SECONDS):
            return
        time.sleep(0.3)
