"""`corepin serve`: the one process that owns the node's claims."""

from __future__ import annotations

import argparse
import json
import os
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .. import paths
from ..condor import processes
from ..topology.model import TopologyError
from . import admission, confine, instructions, log, moving, snapshot, sweep
from .book import Book
from .claims import ClaimFiles
from .inputs import Inputs
from .job import Job, SlotSizes
from .migration import Migrations
from .protocol import Refusal
from .server import Caller, Server

SYSTEMD_SOCKET_FD = 3
UNREADY_SECONDS = 60  # after a claim that failed


class PinningService:
    def __init__(self, inputs: Inputs, files: ClaimFiles) -> None:
        self._inputs = inputs
        self._sizes = SlotSizes()
        self._unready_until = 0.0
        self._program = os.stat(sys.argv[0]).st_mtime_ns  # tells a run whether the installed program is the one running
        inputs.changed()
        self._book = Book(files, *inputs.read(), inputs.sysroot)
        self._migrations = Migrations()
        with _surviving():
            self._book.strike_ended()  # their cgroups' names may be other jobs' by now
            running = {(claim.starter, claim.started) for claim in self._book}
            moved = [claim for claim in files.unfinished_moves() if (claim.starter, claim.started) in running]
            moving.carry_out(self._book, moved)
            files.end_moves()

    def answer(self, request: str, caller: Caller) -> list[str]:
        with _surviving():
            self._refresh()
            if request == "status":
                self._sweep()
                return [json.dumps(snapshot.of(self._book))]
            if request == "check":
                is_ready = time.monotonic() > self._unready_until
                return [f"ready {self._program}" if is_ready else "fail a claim failed just now"]
            return self._claim(caller, joining=request == "join")
        if request == "claim":
            self._unready_until = time.monotonic() + UNREADY_SECONDS
        raise Refusal("the service failed; its journal has the cause")

    def is_starting_job(self, caller: Caller) -> bool:
        process = processes.read(caller.pid)
        starter = process and processes.read(process.parent)
        startd = self._inputs.startd
        if not process or not starter or not startd or starter.parent != startd.pid:
            return False
        claim = self._book.get(starter)
        # On a starved node, the sweep may find a wrapper before it has asked.
        is_new = processes.age(process) < sweep.GRACE_SECONDS  # as a login or a checkpoint restart is
        return not claim or claim.origin != "wrapper" or (is_new and process.pid != claim.pid)

    def tick(self) -> None:
        _tell_systemd(b"WATCHDOG=1")
        with _surviving():
            self._refresh()
            self._sweep()

    def _claim(self, caller: Caller, joining: bool) -> list[str]:
        book, startd, process = self._book, self._inputs.startd, processes.read(caller.pid)
        starter = startd and processes.starter_above(process, startd)
        if not (startd and process and starter):
            return []
        job = Job.inspect(starter, process, caller.uid, startd, book.policy)
        is_login = joining and any(other.pid != process.pid for other in processes.launched_by(starter))
        is_launch = process.parent == starter.pid and not is_login
        claim = book.get(starter)
        if is_launch and (not claim or claim.origin != "wrapper"):
            book.strike_exited()
            book.allocator.release(starter.pid)
            count = self._sizes.of(job, startd, book.policy, book.allocator.capacity)
            claim = admission.unpinned(job, count, "wrapper", admission.excuse(book, job))
            if claim.reason:
                book.enter(claim)
                confine.unbind_squeezed(book)
            else:
                admission.pin(book, claim, job)
                self._migrations.advance(book)
            has_cpuset = bool(claim.cgroups)
        elif claim and claim.cpus:
            has_cpuset = confine.by_cgroup(book, claim, job)
            claim.pid = process.pid if is_launch else claim.pid
            book.enter(claim)
        else:
            return []
        history = instructions.for_history(book, claim, job) if is_launch else ()
        return [*instructions.for_launch(book, claim, job, has_cpuset), *history]

    def _refresh(self) -> None:
        if not self._inputs.changed():
            return
        try:
            self._book.reset(*self._inputs.read())
        except (OSError, ValueError, TopologyError) as error:
            log.warning(f"keeping the earlier policy and topology: {error}")
            self._inputs.forget()
            return
        for claim in self._book:
            if claim.origin == "found" and not claim.cpus:
                self._book.strike(claim)  # the new policy may adopt it

    def _sweep(self) -> None:
        startd = self._inputs.startd
        self._book.strike_ended(processes.child_pids(startd.pid) if startd else ())
        if startd:
            sweep.find_unclaimed(self._book, startd, self._sizes)
        sweep.replace_offline(self._book)
        confine.unbind_squeezed(self._book)
        self._migrations.advance(self._book)


@contextmanager
def _surviving() -> Iterator[None]:
    """One job's trouble must not take the service from the others."""
    try:
        yield
    except Exception:
        log.warning(traceback.format_exc())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", default=paths.POLICY)
    parser.add_argument("--holdover", default=paths.HOLDOVER_POLICY)
    parser.add_argument("--claims", default=paths.CLAIMS)
    parser.add_argument("--sysroot", default="/")
    parser.add_argument("--startd", type=int, metavar="PID", help="serve this startd instead of finding the node's own")


def run(args: argparse.Namespace) -> int:
    if os.environ.get("LISTEN_FDS") != "1":
        raise ValueError("the service gets its socket from systemd; run: systemctl start corepin.service")
    inputs = Inputs(args.policy, args.holdover, args.sysroot, args.startd)
    service = PinningService(inputs, ClaimFiles(args.claims))
    Server(socket.socket(fileno=SYSTEMD_SOCKET_FD), service).serve_forever()
    return 0


def _tell_systemd(message: bytes) -> None:
    with (
        suppress(KeyError, OSError),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd,
    ):
        systemd.sendto(message, os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
