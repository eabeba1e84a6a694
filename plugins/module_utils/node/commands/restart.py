"""`corepin restart`: restarts the startd without evicting a job, and undoes a configuration that it then rejects.

It runs in a transient unit, so that a playbook need not outlast a three-day job.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ... import log, paths
from ...condor import processes, scratch, startd, tools
from ...condor.processes import Process

FORMAT = 1
EXIT_SECONDS = 120  # for an empty startd to exit
START_SECONDS = 600  # for a new one that runs to answer
REJECTED_SECONDS = 20  # without a startd that stays up
SETTLED_SECONDS = 5
CLOSED = {"START": "False", "MAXJOBRETIREMENTTIME": "1000000000"}


class Failure(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("how", choices=["peaceful", "drain"])
    parser.add_argument("--config", required=True, help="our file in HTCondor's config directory")
    parser.add_argument("--address-file", required=True, help="STARTD_ADDRESS_FILE")
    parser.add_argument("--execute", action="append", default=[], help="an EXECUTE directory")
    parser.add_argument("--slot-type", action="append", default=[], help="the number of one with a policy of its own")
    parser.add_argument("--digest", default="", help="of the new configuration, recorded if the startd rejects it")
    parser.add_argument("--deadline", type=float, default=math.inf, help="seconds after which jobs are evicted")


def run(args: argparse.Namespace) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    old = processes.find_startd()
    master = old and processes.read(old.parent)
    if not old or not master:
        return _conclude("stopped", "no startd runs")
    fallback = Path(paths.FALLBACK)
    earlier = json.loads(fallback.read_text())["files"] if fallback.exists() else {}
    try:
        with _closed(old, args.config, args.slot_type), ExitStack() as undo:
            _end(old, args, undo)
        if _answers(master, old, args.address_file):
            return _conclude("restarted", "the startd has restarted")
        if not master.alive:
            return _conclude("stopped", "HTCondor was stopped meanwhile")
        _restore({**earlier, paths.HOLDOVER_CONFIG: None, paths.HOLDOVER_POLICY: None})
        outcome = "it has the previous one back" if earlier else "there is no previous one to give back"
        message = f"the startd rejects the new configuration, and {outcome}; its StartLog tells why"
        return _conclude("failed", message, rejected=args.digest)
    except (Failure, tools.CondorError) as error:
        return _conclude("failed", str(error))


@contextmanager
def _closed(old: Process, config: str, slot_types: list[str]) -> Iterator[None]:
    """The node takes no new job. The settings are in /run, so that a reboot cannot leave it closed."""
    hook = Path(config).with_name(paths.CLOSING_HOOK_NAME)
    # The daemon's prefix beats every file of the site's.
    prefixes = ["STARTD.", *(f"STARTD.SLOT_TYPE_{number}_" for number in slot_types)]
    try:
        Path(paths.CLOSING).write_text(
            "".join(f"{prefix}{knob} = {CLOSED[knob]}\n" for prefix in prefixes for knob in CLOSED)
        )
        hook.write_text(f"# Exists while corepin restarts the startd.\ninclude ifexist : {paths.CLOSING}\n")
        os.kill(old.pid, signal.SIGHUP)
        yield
    finally:
        hook.unlink(missing_ok=True)
        Path(paths.CLOSING).unlink(missing_ok=True)
        if current := processes.find_startd():
            os.kill(current.pid, signal.SIGHUP)


def _end(old: Process, args: argparse.Namespace, undo: ExitStack) -> None:
    deadline = time.monotonic() + args.deadline

    def is_closed() -> bool:
        with suppress(tools.CondorError):
            return not startd.slot_ads(args.address_file, ["Name"], constraint="Start =!= false")
        return not old.alive

    def none_would_be_evicted() -> bool:
        """A job with a retirement time of its own, as nice_user gives, is evicted even by a peaceful restart."""
        ads = (scratch.read_ad(args.execute, starter.pid, ".job.ad").ad for starter in processes.starters(old))
        return all(ad and not ad.raw("MaxJobRetirementTime") for ad in ads)

    if not _wait(is_closed, EXIT_SECONDS):
        raise Failure("the startd does not close to new jobs")
    if _wait(none_would_be_evicted, deadline - time.monotonic()) and old.alive:
        if args.how == "drain":
            _drain(old, startd.address(args.address_file), undo)
        else:
            tools.run("condor_restart", "-peaceful", "-daemon", "startd")
    if not _wait(lambda: not processes.starters(old), deadline - time.monotonic()):
        log.warning("the deadline has passed; evicting the jobs that still run")
        tools.run("condor_restart", "-fast", "-daemon", "startd")
    if not _wait(lambda: not old.alive, EXIT_SECONDS):
        raise Failure("the startd does not exit; root needs ADMINISTRATOR access to HTCondor on this node")


def _drain(old: Process, address: str, undo: ExitStack) -> None:
    """Whenever we are stopped, the drain must end first: on the reopened node it would evict every job."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    try:
        tools.run("condor_drain", "-graceful", "-restart-on-completion", address)
        undo.callback(lambda: old.alive and tools.run("condor_drain", "-cancel", address))
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


def _answers(master: Process, old: Process, address_file: str) -> bool:
    """A startd that rejects its configuration exits at once, and the master tries again and again."""
    _wait(lambda: old.pid not in processes.child_pids(master.pid), EXIT_SECONDS)
    reaped = processes.reaped(master)
    began = settled = time.monotonic()
    while master.alive and time.monotonic() < min(began + START_SECONDS, settled + REJECTED_SECONDS):
        if processes.reaped(master) == reaped:  # none has exited: the master may pause for minutes before it tries
            settled = time.monotonic()
        if new := processes.find_startd():
            with suppress(tools.CondorError):
                if startd.slot_ads(address_file, ["Name"]):
                    return True
            if new.alive and processes.age(new) > SETTLED_SECONDS:
                settled = time.monotonic()
        time.sleep(0.5)
    return False


def _restore(files: dict[str, str | None]) -> None:
    for path, text in files.items():
        if text is None:
            Path(path).unlink(missing_ok=True)
        elif Path(path).parent.exists():
            if not os.path.exists(paths.POLICY):  # the wrapper has gone since, and without it no job would start
                text = text.replace(f"USER_JOB_WRAPPER = {paths.WRAPPER}\n", "")
            draft = Path(path).with_name(".corepin-restore")
            draft.write_text(text)
            draft.replace(path)


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    began = time.monotonic()
    while not condition():
        waited = time.monotonic() - began
        if waited > seconds:
            return False
        time.sleep(min(0.2 + waited / 20, 5))
    return True


def _conclude(outcome: str, message: str, rejected: str = "") -> int:
    log.info(message, priority=3 if outcome == "failed" else 6)
    stored = {"format": FORMAT, "outcome": outcome, "message": message, "rejected": rejected}
    Path(paths.RESTART_OUTCOME).write_text(json.dumps(stored))
    return int(outcome == "failed")
