"""The one process that owns the node's claims."""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ... import log
from ...condor import processes
from ...service_client import Refusal
from ..reasons import Reason
from . import admission, containers, discovery, enforcement, instructions, logins, look, moving, snapshot
from .claims import Claim, ClaimFiles
from .counters import Counters
from .inputs import Inputs
from .job import Job, SlotSizes
from .lender import Lender
from .migration import Migrations
from .registry import ClaimRegistry
from .server import Caller
from .telling import Telling

UNREADY_SECONDS = 60  # after a claim that failed


class PinningService:
    """It stays up whatever is missing, so that a job is told at once to run unpinned, and `corepin check` says why."""

    def __init__(self, inputs: Inputs, files: ClaimFiles, telling: Telling | None = None) -> None:
        self._inputs, self._files, self._telling = inputs, files, telling
        self._counters = Counters()
        self._registry: ClaimRegistry | None = None
        self._trouble = ""  # with the inputs
        self._sizes = SlotSizes()
        self._migrations = Migrations()
        self._lender = Lender()
        self._unready_until = 0.0
        self._program = os.stat(sys.argv[0]).st_mtime_ns  # tells a run whether the installed program is the one running

    def answer(self, request: str, caller: Caller) -> list[str]:
        began, registry = time.monotonic(), self._refreshed()
        is_start = request in ("claim", "container")
        if registry is None:
            self._counters.failed_claims["no_policy"] += is_start
            raise Refusal(f"the service cannot pin jobs: {self._trouble}")
        with log.surviving(f"a request for {request}"):
            if request == "status":
                self._look(registry)
                return [json.dumps(snapshot.of(registry))]
            if request == "check":
                is_ready = time.monotonic() > self._unready_until
                return [f"ready {self._program}" if is_ready else "fail a claim failed just now"]
            if request == "container":
                reply = self._contain(registry, caller)
            else:
                reply = self._claim(registry, caller, joining=request == "join")
            if is_start and reply:
                self._counters.time_claim(time.monotonic() - began)
            return reply
        if is_start:
            self._counters.failed_claims["service_error"] += 1
            self._unready_until = time.monotonic() + UNREADY_SECONDS
        raise Refusal("the service failed; its journal has the cause")

    def is_starting_job(self, caller: Caller) -> bool:
        with log.surviving("checking a caller"):
            process = processes.read(caller.pid)
            starter = process and processes.read(process.parent)
            if process and starter and starter.parent in self._startd_pids():
                claim = self._registry.get(starter) if self._registry else None
                # On a starved node, a look may find a wrapper before it has asked.
                is_new = processes.age(process) < discovery.GRACE_SECONDS  # as a login or a checkpoint restart is
                return not claim or claim.origin != "wrapper" or (is_new and process.pid != claim.pid)
        return False

    def tick(self) -> Iterator[None]:
        """In steps, between which the server answers its callers."""
        _tell_systemd(b"WATCHDOG=1")
        if registry := self._refreshed():
            with log.surviving("the periodic look"):
                self._look(registry)
                yield from self._lender.look(registry)
            if self._telling:
                self._telling.tell(registry)

    def _claim(self, registry: ClaimRegistry, caller: Caller, joining: bool) -> list[str]:
        process = processes.read(caller.pid)
        starter = processes.starter_above(process, self._startd_pids())
        if not (process and starter):
            return []
        job = Job.inspect(starter, process, caller.uid, registry.policy)
        is_login = joining and any(other.pid != process.pid for other in processes.launched_by(starter))
        is_launch = process.parent == starter.pid and not is_login
        claim = registry.get(starter)
        if is_launch and (not claim or claim.origin != "wrapper"):
            claim = self._admit(registry, job, claim)
        elif claim and claim.cpus:
            claim.pid = process.pid if is_launch else claim.pid
            # A login's cpuset would not hold the job beside it.
            if (claim.cgroups or is_launch) and (own := admission.received(job)[0]):
                claim.cgroups = sorted({*claim.cgroups, own.directory})
            registry.record(claim)
            enforcement.enforce_cgroups(registry, claim)
            if is_login and not claim.in_docker:
                logins.expect(registry, claim)
        else:
            return []
        history = instructions.for_history(registry, claim, job) if is_launch else ()
        return [*instructions.for_launch(registry, claim, job), *history]

    def _contain(self, registry: ClaimRegistry, caller: Caller) -> list[str]:
        process = processes.read(caller.pid) if caller.uid in processes.daemon_uids() else None
        starter = processes.starter_above(process, self._startd_pids())
        if not (process and starter):
            return []
        call, claim = containers.Call.of(process.pid), registry.get(starter)
        if call.container and claim and claim.in_docker:
            claim.container = call.container
            registry.record(claim)
        if call.uid is None:
            return []
        job = replace(Job.inspect(starter, process, call.uid, registry.policy), cgroup=None, in_docker=True)
        claim = self._admit(registry, job, claim)
        return [
            *instructions.for_launch(registry, claim, job),
            *instructions.for_history(registry, claim, job),
            *containers.chirp_address(registry, claim),
        ]

    def _admit(self, registry: ClaimRegistry, job: Job, found: Claim | None) -> Claim:
        """`found` is what a look made of this starter before its wrapper asked."""
        registry.release_exited()
        size = self._sizes.of(job, self._inputs.startds[0], registry.policy, registry.allocator.capacity)
        claim = admission.unpinned(registry, job, size, "wrapper")
        if claim.reason:
            self._counters.failed_claims["unknown_size"] += claim.reason_code == Reason.UNKNOWN_SIZE.code
            registry.record(claim)
            enforcement.unbind_squeezed(registry)
            return claim
        registry.allocator.release(claim.starter)
        try:
            admission.pin(registry, claim, job)
        finally:
            if found and registry.get(job.starter) is found:
                registry.record(found)
        self._migrations.advance(registry)
        return claim

    def _refreshed(self) -> ClaimRegistry | None:
        """With the current policy and topology, or else the last that could be read."""
        try:
            if self._inputs.changed():
                self._follow_inputs()
                self._trouble = ""
        except Exception as error:
            self._inputs.forget()
            if self._trouble != str(error):
                log.warning(f"{'keeping the earlier policy' if self._registry else 'jobs run unpinned'}: {error}")
            self._trouble = str(error)
        return self._registry

    def _follow_inputs(self) -> None:
        if self._registry is None:
            registry = ClaimRegistry(self._files, *self._inputs.read(), self._inputs.sysroot, self._counters)
            moving.resume_moves(registry)
            self._registry = registry
            return
        self._registry.reset(*self._inputs.read())
        for claim in self._registry:
            if claim.origin == "found" and not claim.cpus:
                self._registry.release(claim)  # the new policy may adopt it

    def _look(self, registry: ClaimRegistry) -> None:
        look.reconcile(registry, self._inputs.startds, self._sizes)
        self._migrations.advance(registry)

    def _startd_pids(self) -> list[int]:
        return [startd.pid for startd in self._inputs.startds]


def _tell_systemd(message: bytes) -> None:
    with (
        suppress(KeyError, OSError),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd,
    ):
        systemd.sendto(message, os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
