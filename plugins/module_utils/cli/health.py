"""`corepin health`: one line and the exit status of a Nagios plugin. It needs no root."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import Any

from .. import files, paths, service_client
from ..condor import environment, processes, startd, tools
from ..plan import config_file
from ..policy import Policy
from ..restart import record, unit
from ..restart.states import RestartStage
from ..service.reasons import BY_CHOICE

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
        problems = [*_of_startd(), *_of_pinning(args.socket)]
        level, said = max(problems)[0] if problems else Level.OK, "; ".join(text for _, text in problems)
        line = said.replace("|", "/") or _summary(args.socket)
    except Exception as error:
        level, line = Level.UNKNOWN, str(error).replace("|", "/")
    print(f"COREPIN {level.name} - {' '.join(line.split())}")
    return level


def _of_startd() -> Iterator[tuple[Level, str]]:
    stage, last = unit.stage(), record.load()
    if stage is RestartStage.STRANDED:
        yield Level.CRITICAL, f"the node is closed by a restart that was interrupted; {MEND}"
    elif stage is not RestartStage.NONE:
        yield Level.WARNING, f"the node is closed for a restart{f': {last.message}' if last and last.message else ''}"
    elif not processes.find_startd():
        yield Level.CRITICAL, f"no startd runs{f': {last.message}' if last and last.state.is_failure else ''}"


def _of_pinning(socket: str) -> Iterator[tuple[Level, str]]:
    try:
        service_client.ask(socket, "check", PATIENCE_SECONDS)
        policy = Policy.loads(Path(paths.POLICY).read_text())
    except (service_client.Refusal, OSError, ValueError) as error:
        yield Level.CRITICAL, f"jobs cannot be pinned: {error}"
        return
    if cause := _why_starters_do_not_pin(policy):
        yield Level.CRITICAL, f"jobs start unpinned or not at all, since {cause}"
    if unit.stage() is RestartStage.NONE and processes.find_startd() and (cause := _why_closed(policy)):
        yield Level.WARNING, f"the node takes no jobs, since {cause}"
    if processes.find_startd() and (cause := _why_resized(policy, _snapshot(socket)["capacity"])):
        yield Level.WARNING, f"jobs may get too many CPUs or too few, since {cause}; {MEND}"
    if error_text := _snapshot(socket)["error"]:
        yield Level.WARNING, f"the service's last look failed with {error_text}; see journalctl --unit corepin"


def _why_starters_do_not_pin(policy: Policy) -> str:
    """HTCondor's own parser is asked."""
    if not os.path.exists(policy.config_file):
        return f"{policy.config_file} is gone; {MEND}"
    ask = ["-subsystem", "STARTER", "-macro", "$(USER_JOB_WRAPPER)\n$(EXECUTE)\n$(COREPIN_WHY_NOT)"]
    try:
        answer = tools.run("condor_config_val", *ask, directory=policy.condor_bin, variables=environment.of_daemons())
    except tools.CondorError as error:
        return str(error)
    wrapper, execute, why_not = answer.split("\n")[:3]
    if wrapper != paths.WRAPPER:
        return f"{why_not} ({wrapper})" if why_not else f"starters do not use our wrapper ({wrapper}); {MEND}"
    return "" if execute.rstrip("/") in policy.execute_dirs else f"EXECUTE has become {execute}; {MEND}"


def _why_closed(policy: Policy) -> str:
    """A START that names the job may be false without one, and says nothing. Nor does a startd that we may not ask."""
    is_open = 'Draining =!= true && (Start =!= false || regexp("TARGET", unparse(Start), "i"))'
    with suppress(tools.CondorError):
        ask = partial(startd.slot_ads, policy.startd_address_file, ["Name", "Draining"], policy.condor_bin)
        if not ask(PATIENCE_SECONDS, constraint=f"DynamicSlot =!= true && {is_open}"):
            return "it is being drained" if any(ad.is_true("Draining") for ad in ask()) else "the site's START is false"
    return ""


def _why_resized(policy: Policy, capacity: int) -> str:
    """The service's `capacity` follows CPUs that come and go, and the plan's count may be a rounded share of it."""
    texts = (files.text_of(path) or "" for path in (policy.config_file, paths.HOLDOVER_CONFIG))
    planned = [found.get("num_cpus") for found in map(config_file.record_in, texts) if found]
    with suppress(tools.CondorError):
        for ad in startd.slot_ads(policy.startd_address_file, ["TotalCpus"], policy.condor_bin, PATIENCE_SECONDS)[:1]:
            if planned and (offered := ad.integer("TotalCpus")) not in (capacity, *planned):
                return f"the startd offers {offered} slot CPUs, and the last run planned {planned[0]}"
    return ""


def _snapshot(socket: str) -> dict[str, Any]:
    return dict(json.loads(service_client.ask(socket, "status", PATIENCE_SECONDS)))


def _summary(socket: str) -> str:
    jobs = _snapshot(socket)["jobs"]
    pinned, split = (sum(job[name] for job in jobs) for name in ("pinned", "split"))
    unpinned = sum(not job["pinned"] and job["reason_code"] not in BY_CHOICE for job in jobs)
    return f"new jobs are pinned | pinned={pinned} unpinned={unpinned} split={split}"
