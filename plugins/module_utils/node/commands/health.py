"""`corepin health`: one line and the exit status of a Nagios plugin. It needs no root."""

from __future__ import annotations

import argparse
import os
import subprocess
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path

from ... import paths, service_client
from ...condor import classad, environment, processes, tools
from ...policy import Policy
from ...restart import record, unit
from ...restart.states import Turn
from . import status

PATIENCE_SECONDS = 5
MEND = "run corepin.htcondor.site"


class Level(IntEnum):
    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")


def run(args: argparse.Namespace) -> int:
    try:
        problems = [*_of_restart(), *((Level.CRITICAL, fault) for fault in _faults(args.socket))]
        level, said = max(problems)[0] if problems else Level.OK, "; ".join(text for _, text in problems)
        line = said.replace("|", "/") or _summary(args.socket)
    except Exception as error:
        level, line = Level.UNKNOWN, str(error).replace("|", "/")
    print(f"COREPIN {level.name} - {' '.join(line.split())}")
    return level


def _of_restart() -> Iterator[tuple[Level, str]]:
    turn, last = unit.turn(), record.load()
    if turn is Turn.STRANDED:
        yield Level.CRITICAL, f"the node is closed by a restart that was interrupted; {MEND}"
    elif turn is not Turn.NONE:
        yield Level.WARNING, f"the node is closed for a restart{f': {last.message}' if last and last.message else ''}"
    elif last and last.state.is_failure and not processes.find_startd():
        yield Level.CRITICAL, f"no startd runs: {last.message}"


def _faults(socket: str) -> Iterator[str]:
    """Why a job would start unpinned, or not at all. HTCondor's own parser and our self-test are asked."""
    try:
        service_client.ask(socket, "check", PATIENCE_SECONDS)
        policy = Policy.loads(Path(paths.POLICY).read_text())
    except (service_client.Refusal, OSError, ValueError) as error:
        yield f"jobs cannot be pinned: {error}"
        return
    if gone := [path for path in (policy.config_file, paths.SELF_TEST) if not os.path.exists(path)]:
        yield f"jobs start unpinned, since {gone[0]} is gone; {MEND}"
        return
    command = [paths.SELF_TEST, "startd", "run", policy.condor_bin]
    tested = classad.Ad(subprocess.run(command, capture_output=True, errors="replace", timeout=30).stdout)
    if fault := tested.string("CorepinFault"):
        yield fault
        return
    ask = ["condor_config_val", "-subsystem", "STARTER", "USER_JOB_WRAPPER", "EXECUTE"]
    try:
        wrapper, execute = tools.run(*ask, directory=policy.condor_bin, variables=environment.of_daemons()).splitlines()
    except (tools.CondorError, ValueError) as error:
        wrapper = execute = str(error)
    if wrapper != paths.WRAPPER:
        yield f"jobs start unpinned, since starters do not use our wrapper ({wrapper}); {MEND}"
    elif execute.rstrip("/") not in policy.execute_dirs:
        yield f"jobs start unpinned, since EXECUTE has become {execute}; {MEND}"


def _summary(socket: str) -> str:
    jobs = status.snapshot(socket, measure=False)["jobs"]
    pinned, split = (sum(job[name] for job in jobs) for name in ("pinned", "split"))
    return f"new jobs are pinned | pinned={pinned} unpinned={len(jobs) - pinned} split={split}"
