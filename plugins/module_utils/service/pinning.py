"""The one process that owns the node's claims."""

from __future__ import annotations

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from .. import log
from ..condor import processes
from ..condor.processes import Process
from ..policy import Policy
from ..service_client import Refusal
from . import reconciliation
from .assign import admission, discovery, instructions, moves
from .assign.lender import Lender
from .claims.claim import Claim
from .claims.registry import ClaimRegistry
from .claims.store import ClaimFiles
from .enforce import containers, enforcement, logins
from .enforce.migration import Migrations
from .inputs import Inputs
from .jobs.job import Job, account
from .jobs.slot_sizes import SlotSizes
from .measure.meters import Meters, new_tally
from .publish import history, snapshot
from .publish.publisher import Publisher
from .server import Answer, Caller
from .support.counters import Counters
from .support.errands import Errands, NotYet
from .support.reasons import Reason
from .support.status import NodeStatus

UNREADY_SECONDS = 60  # after a claim that failed


class PinningService:
    """It stays up whatever is missing, so that a job is told at once to run unpinned, and `corepin check` says why."""

    def __init__(self, inputs: Inputs, files: ClaimFiles, errands: Errands, publisher: Publisher | None = None) -> None:
        self._inputs, self._files, self.errands, self._publisher = inputs, files, errands, publisher
        self._counters = Counters()
        self._registry: ClaimRegistry | None = None
        self._trouble = ""  # with the inputs
        self._look_error = ""  # in the last look
        self._sizes = SlotSizes(errands)
        self._deliveries = history.Deliveries(errands)
        self._migrations = Migrations()
        self._meters = Meters()
        self._lender = Lender(self._meters)
        self._unready_until = 0.0
        self._program = os.stat(sys.argv[0]).st_mtime_ns  # tells a run whether the installed program is the one running

    def answer(self, request: str, caller: Caller) -> Answer:
        began, registry = time.monotonic(), self._refreshed()
        is_start = request in ("claim", "container")
        if registry is None:
            self._counters.failed_claims["no_policy"] += is_start
            raise Refusal(self._fault())
        try:
            answer = self._answer(registry, request, caller)
        except NotYet:
            raise
        except Exception as error:
            log.failure(f"a request for {request}", error)
            if is_start:
                self._counters.failed_claims["service_error"] += 1
                self._unready_until = time.monotonic() + UNREADY_SECONDS
            raise Refusal("the service failed; its journal has the cause") from None
        if is_start and answer.lines:
            self._counters.time_claim(time.monotonic() - began)
        return answer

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
            log.survived.clear()
            with log.surviving("the periodic look"):
                yield from self._look(registry)
                for claim in self._meters.look(registry):
                    if claim:
                        history.add_figures(registry, claim)
                    yield None
                yield from self._lender.look(registry)
                self._deliveries.send_all(registry)
            self._look_error = "".join(log.survived)
        else:
            with log.surviving("ending loans"):
                reconciliation.end_loans(ClaimRegistry(self._files, self._inputs.topology(), Policy(), "/"))
        with log.surviving("testing the wrapper"):
            fault = self._declare()
            if registry and self._publisher:
                self._publisher.write_metrics(registry, self._look_error, fault)

    def _answer(self, registry: ClaimRegistry, request: str, caller: Caller) -> Answer:
        if request == "status":
            return Answer([self._status(registry, caller).dumps()])
        if request == "check":
            fault = self._declare()
            return Answer([f"fail {fault}" if fault else f"ready {self._program}"])
        process = processes.read(caller.pid)
        starter = processes.starter_above(process, self._startd_pids())
        if not (process and starter):
            return Answer([])
        if request == "container":
            return Answer(self._contain(registry, starter, process) if caller.uid in processes.daemon_uids() else [])
        job = Job.inspect(starter, process, caller.uid, registry.policy)
        if request == "unrunnable":
            return self._expect_second_start(job)
        return self._claim(registry, job, joining=request == "join")

    def _status(self, registry: ClaimRegistry, caller: Caller) -> NodeStatus:
        """A user gets what the last look found, and the names of their own jobs only."""
        is_admin = caller.uid in processes.daemon_uids()
        if is_admin:
            with log.surviving("a look for the status"):
                list(self._look(registry))
        for_user = None if is_admin else account(caller.uid)
        return snapshot.of(registry, for_user, self._look_error, fault=self._declare())

    def _claim(self, registry: ClaimRegistry, job: Job, joining: bool) -> Answer:
        starter, process = job.starter, job.process
        is_login = joining and any(other.pid != process.pid for other in processes.launched_by(starter))
        is_launch = process.parent == starter.pid and not is_login
        claim = registry.get(starter)
        if is_launch and (not claim or claim.origin != "wrapper"):
            claim = self._admit(registry, job, claim)
        elif claim and claim.cpus:
            claim.pid = process.pid if is_launch else claim.pid
            # A login's cpuset would not hold the job beside it.
            if (claim.confinement.cgroups or is_launch) and (own := admission.received(job)[0]):
                claim.confinement.cgroups = sorted({*claim.confinement.cgroups, own.directory})
            registry.record(claim)
            enforcement.prepare_cgroups(registry, claim)
            if is_launch:
                self._meters.start_over(claim)
            if is_login and not claim.identity.in_docker:
                logins.expect(registry, claim)
        else:
            return Answer([])
        delivery = self._deliveries.send(registry, claim) if is_launch else None
        return Answer(list(instructions.for_launch(registry, claim, job)), delivery)

    def _contain(self, registry: ClaimRegistry, starter: Process, process: Process) -> list[str]:
        call, claim = containers.Call.of(process.pid), registry.get(starter)
        if call.container and claim and claim.identity.in_docker:
            claim.confinement.container = call.container
            registry.record(claim)
        if call.uid is None:
            return []
        job = replace(Job.inspect(starter, process, call.uid, registry.policy), cgroup=None, in_docker=True)
        claim = self._admit(registry, job, claim)
        self._deliveries.send(registry, claim)
        return list(instructions.for_launch(registry, claim, job))

    def _expect_second_start(self, job: Job) -> Answer:
        if self._publisher and job.process.parent == job.starter.pid:
            self._publisher.second_starts.expect(job.starter.pid, job.ad.string("GlobalJobId"))
            self._declare()
        return Answer([])

    def _admit(self, registry: ClaimRegistry, job: Job, found: Claim | None) -> Claim:
        """`found` is what a look made of this starter before its wrapper asked."""
        registry.release_exited()
        size = self._sizes.of(job, self._inputs.startds[0], registry.policy, registry.allocator.capacity)
        claim = admission.unpinned(registry, job, size, "wrapper")
        if registry.is_switched_off:  # Its starter read the configuration before that.
            claim.leave_unpinned(Reason.SWITCHED_OFF)
        if claim.confinement.reason:
            self._counters.failed_claims["unknown_size"] += claim.confinement.reason_code == Reason.UNKNOWN_SIZE.code
            registry.record(claim)
        else:
            registry.allocator.release(claim.starter)
            try:
                admission.pin(registry, claim, job)
            finally:
                if found and registry.get(job.starter) is found:
                    registry.record(found)
        claim.figures.tally = new_tally()
        claim.figures.for_history = history.attributes(registry, claim, job)
        registry.save(claim)
        enforcement.unbind_squeezed(registry)
        self._migrations.advance(registry)
        return claim

    def _refreshed(self) -> ClaimRegistry | None:
        """Returns the registry with the current policy and topology, or else with the last that could be read."""
        try:
            if self._inputs.changed():
                self._follow_inputs()
                self._trouble = ""
        except Exception as error:
            self._inputs.forget()
            if self._trouble != str(error):
                log.warning(f"{'keeping the earlier policy' if self._registry else 'jobs run unpinned'}: {error}")
            self._trouble = str(error)
        if self._registry is not None:
            self._follow_switch(self._registry)
        return self._registry

    def _follow_inputs(self) -> None:
        if self._registry is None:
            registry = ClaimRegistry(self._files, *self._inputs.read(), self._inputs.sysroot, self._counters)
            moves.resume_moves(registry)
            self._registry = registry
            return
        self._registry.reset(*self._inputs.read())
        _forget_unpinned(self._registry)

    def _follow_switch(self, registry: ClaimRegistry) -> None:
        if (is_off := self._inputs.is_switched_off()) != registry.is_switched_off:
            registry.is_switched_off = is_off
            log.warning(f"pinning is switched {'off' if is_off else 'on'}")
            if registry.policy.adopt and not is_off:
                with log.surviving("switching on"):
                    _forget_unpinned(registry)

    def _look(self, registry: ClaimRegistry) -> Iterator[None]:
        second_starts = self._publisher.second_starts.starters() if self._publisher else set()
        yield from reconciliation.reconcile(registry, self._inputs.startds, self._sizes, second_starts)
        self._migrations.advance(registry)
        self._deliveries.send_all(registry)

    def _fault(self) -> str:
        """Returns why starters should start jobs without the wrapper, or "" if they can use it."""
        if self._registry is None:
            return f"the service cannot pin jobs: {self._trouble}"
        return self._publisher.readiness.fault() if self._publisher else ""

    def _declare(self) -> str:
        """Returns why a job that started now might not be pinned."""
        fault = self._fault()
        doubt = fault or "a claim failed just now" * (time.monotonic() < self._unready_until)
        if self._publisher:
            with log.surviving("telling the starters"):
                self._publisher.tell_starters(fault)
            with log.surviving("writing the slots' attributes"):
                self._publisher.attributes.write(self._registry, doubt)
        return doubt

    def _startd_pids(self) -> list[int]:
        return [startd.pid for startd in self._inputs.startds]


def _forget_unpinned(registry: ClaimRegistry) -> None:
    """Has the next look find the unpinned jobs anew, since it may now adopt them."""
    for claim in registry:
        if claim.origin == "found" and not claim.cpus:
            registry.release(claim)


def _tell_systemd(message: bytes) -> None:
    with (
        suppress(KeyError, OSError),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd,
    ):
        systemd.sendto(message, os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
