"""The one process that owns the node's claims."""

from __future__ import annotations

import json
import os
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ... import log
from ...condor import processes
from ...service_client import Refusal
from ...topology.model import TopologyError
from . import admission, enforcement, instructions, look, moving, snapshot
from .claims import ClaimFiles
from .inputs import Inputs
from .job import Job, SlotSizes
from .migration import Migrations
from .registry import ClaimRegistry
from .server import Caller

UNREADY_SECONDS = 60  # after a claim that failed


class PinningService:
    def __init__(self, inputs: Inputs, files: ClaimFiles) -> None:
        self._inputs = inputs
        self._sizes = SlotSizes()
        self._unready_until = 0.0
        self._program = os.stat(sys.argv[0]).st_mtime_ns  # tells a run whether the installed program is the one running
        inputs.changed()
        self._registry = ClaimRegistry(files, *inputs.read(), inputs.sysroot)
        self._migrations = Migrations()
        with _surviving():
            self._registry.release_ended()  # their cgroups' names may be other jobs' by now
            running = {(claim.starter, claim.started) for claim in self._registry}
            moved = [claim for claim in files.unfinished_moves() if (claim.starter, claim.started) in running]
            moving.carry_out(self._registry, moved)
            files.end_moves()

    def answer(self, request: str, caller: Caller) -> list[str]:
        with _surviving():
            self._refresh()
            if request == "status":
                self._look()
                return [json.dumps(snapshot.of(self._registry))]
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
        claim = self._registry.get(starter)
        # On a starved node, a look may find a wrapper before it has asked.
        is_new = processes.age(process) < look.GRACE_SECONDS  # as a login or a checkpoint restart is
        return not claim or claim.origin != "wrapper" or (is_new and process.pid != claim.pid)

    def tick(self) -> None:
        _tell_systemd(b"WATCHDOG=1")
        with _surviving():
            self._refresh()
            self._look()

    def _claim(self, caller: Caller, joining: bool) -> list[str]:
        registry, startd, process = self._registry, self._inputs.startd, processes.read(caller.pid)
        starter = startd and processes.starter_above(process, startd)
        if not (startd and process and starter):
            return []
        job = Job.inspect(starter, process, caller.uid, startd, registry.policy)
        is_login = joining and any(other.pid != process.pid for other in processes.launched_by(starter))
        is_launch = process.parent == starter.pid and not is_login
        claim = registry.get(starter)
        if is_launch and (not claim or claim.origin != "wrapper"):
            registry.release_exited()
            registry.allocator.release(starter.pid)
            count = self._sizes.of(job, startd, registry.policy, registry.allocator.capacity)
            claim = admission.unpinned(job, count, "wrapper", admission.excuse(registry, job))
            if claim.reason:
                registry.record(claim)
                enforcement.unbind_squeezed(registry)
            else:
                admission.pin(registry, claim, job)
                self._migrations.advance(registry)
            has_cpuset = bool(claim.cgroups)
        elif claim and claim.cpus:
            has_cpuset = enforcement.by_cgroup(registry, claim, job)
            claim.pid = process.pid if is_launch else claim.pid
            registry.record(claim)
        else:
            return []
        history = instructions.for_history(registry, claim, job) if is_launch else ()
        return [*instructions.for_launch(registry, claim, job, has_cpuset), *history]

    def _refresh(self) -> None:
        if not self._inputs.changed():
            return
        try:
            self._registry.reset(*self._inputs.read())
        except (OSError, ValueError, TopologyError) as error:
            log.warning(f"keeping the earlier policy and topology: {error}")
            self._inputs.forget()
            return
        for claim in self._registry:
            if claim.origin == "found" and not claim.cpus:
                self._registry.release(claim)  # the new policy may adopt it

    def _look(self) -> None:
        startd = self._inputs.startd
        self._registry.release_ended(processes.child_pids(startd.pid) if startd else ())
        if startd:
            look.find_unclaimed(self._registry, startd, self._sizes)
        look.replace_offline(self._registry)
        enforcement.unbind_squeezed(self._registry)
        self._migrations.advance(self._registry)


@contextmanager
def _surviving() -> Iterator[None]:
    """One job's trouble must not take the service from the others."""
    try:
        yield
    except Exception:
        log.warning(traceback.format_exc())


def _tell_systemd(message: bytes) -> None:
    with (
        suppress(KeyError, OSError),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd,
    ):
        systemd.sendto(message, os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
