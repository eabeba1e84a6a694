"""Starts `corepin restart` in the background, and follows it for a bounded time."""

from __future__ import annotations

import json
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from .. import paths
from ..condor import processes

EMPTY_NODE_SECONDS = 900  # longer than `corepin restart` takes once the jobs have ended


def begin(python: str, arguments: Sequence[str]) -> None:
    Path(paths.RESTART_OUTCOME).unlink(missing_ok=True)
    unit = ["--unit", os.path.basename(paths.RESTARTING), "--description", "Restart the HTCondor startd"]
    # A stop must signal only the program, or it could kill the condor_drain with which that calls off its drain.
    clean_up = ["--collect", "--property=KillMode=mixed", f"--property=ExecStopPost=/bin/rm -f {paths.RESTARTER}"]
    # Through the interpreter, since /run may forbid execution.
    command = [python, "-IS", paths.RESTARTER, "restart", *arguments]
    subprocess.run(["systemd-run", *unit, *clean_up, *command], check=True, capture_output=True, text=True)


def follow(patience: float) -> dict[str, str]:
    """Running jobs are waited for `patience` seconds at most, and an empty node until it is back."""
    began = time.monotonic()
    while under_way():
        startd = processes.find_startd()
        is_busy = startd and processes.starters(startd)
        if time.monotonic() - began > (patience if is_busy else patience + EMPTY_NODE_SECONDS):
            return {"outcome": "restarting", "message": "the startd restarts when its jobs have ended"}
        time.sleep(0.5)
    return last_outcome() or {"outcome": "failed", "message": "see journalctl --unit corepin-restart"}


def under_way() -> bool:
    return os.path.exists(paths.RESTARTING)


def last_outcome() -> dict[str, str]:
    path = Path(paths.RESTART_OUTCOME)
    stored = json.loads(path.read_text() or "{}") if path.exists() else {}
    return {name: stored[name] for name in ("outcome", "message", "rejected") if name in stored}
