"""Ties the parts of the service together: it answers requests, and polls the node's jobs every few seconds.

A claim is the service's record of one job and its CPUs. The registry holds them all. support/protocol.py lists the
requests. A login is a session of condor_ssh_to_job. To adopt a job is to pin it while it runs.
"""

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
from .support.pending_io import IoWatcher, NotYet
from .support.reasons import Reason
from .support.status import NodeStatus

UNREADY_SECONDS = 60  # The node counts as not ready for this long after a job could not be pinned.


class PinningService:
    """The PinningService is the one owner of the node's claims.

    It stays up whatever is missing, so that a job is told at once to run unpinned, and `corepin check` says why.
    """

    def __init__(
        self, inputs: Inputs, files: ClaimFiles, io_watcher: IoWatcher, publisher: Publisher | None = None
    ) -> None:
        self._inputs, self._files, self.io_watcher, self._publisher = inputs, files, io_watcher, publisher
        self._counters = Counters()
        self._registry: ClaimRegistry | None = None
        self._input_error = ""
        self._poll_error = ""  # what went wrong in the last poll
        self._sizes = SlotSizes(io_watcher)
        self._deliveries = history.Deliveries(io_watcher)
        self._migrations = Migrations()
        self._meters = Meters()
        self._lender = Lender(self._meters)
        self._unready_until = 0.0
        # From this, a playbook run can tell whether the installed program is the one that is running.
        self._program_mtime = os.stat(sys.argv[0]).st_mtime_ns

    def answer(self, request: str, caller: Caller) -> Answer:
        """Returns the answer to a request, and counts the job starts that it serves or fails.

        Raises a Refusal if the service cannot answer, and NotYet if the request must be repeated after some pending
        I/O.
        """
        began, registry = time.monotonic(), self._refresh_registry()
        is_start = request in ("claim", "container")
        if registry is None:
            if is_start:
                self._counters.failed_claims["no_policy"] += 1
            raise Refusal(self._fault())
        try:
            answer = self._dispatch(registry, request, caller)
        except NotYet:
            raise
        except Exception as error:
            log.failure("a job's request for CPUs" if is_start else f"a request for {request}", error)
            if is_start:
                self._counters.failed_claims["service_error"] += 1
                self._unready_until = time.monotonic() + UNREADY_SECONDS
            raise Refusal("the service failed; its journal has the cause") from None
        if is_start and answer.lines:
            self._counters.time_claim(time.monotonic() - began)
        return answer

    def is_starting_job(self, caller: Caller) -> bool:
        """Returns whether the caller is the wrapper of a job or a login that is just starting.

        server.py serves such a caller even if its user has sent too many requests.
        """
        with log.surviving("checking a caller"):
            process = processes.read(caller.pid)
            starter = process and processes.read(process.parent)
            if process and starter and starter.parent in self._startd_pids():
                claim = self._registry.get(starter) if self._registry else None
                # On a starved node, a poll may find a wrapper before it has asked, so a claim alone proves nothing.
                # A login or a restart from a checkpoint is a new process of a job that has a claim already.
                is_new = processes.age(process) < discovery.GRACE_SECONDS
                return not claim or claim.origin != "wrapper" or (is_new and process.pid != claim.pid)
        return False

    def tick(self) -> Iterator[None]:
        """Runs one poll: reconciles the claims, measures the jobs, lends CPUs, and publishes the node's state.

        Without a policy, it only ends loans and publishes the fault. It yields after each short step, so that the
        server can answer its callers in between.
        """
        _notify_systemd(b"WATCHDOG=1")
        if registry := self._refresh_registry():
            log.last_error.clear()
            with log.surviving("the periodic poll"):
                yield from self._reconcile(registry)
                for claim in self._meters.poll(registry):
                    if claim:
                        history.add_figures(registry, claim)
                    yield None
                yield from self._lender.poll(registry)
                self._deliveries.send_all(registry)
            self._poll_error = "".join(log.last_error)
        else:
            with log.surviving("ending loans"):
                reconciliation.end_loans(ClaimRegistry(self._files, self._inputs.topology(), Policy(), "/"))
        with log.surviving("testing the wrapper"):
            fault = self._publish_readiness()
            if registry and self._publisher:
                self._publisher.write_metrics(registry, self._poll_error, fault)

    def _dispatch(self, registry: ClaimRegistry, request: str, caller: Caller) -> Answer:
        """Hands the request to the method for its kind.

        A caller that is no part of a job gets an empty answer, unless it asks for status or check.
        """
        if request == "status":
            return Answer([self._status(registry, caller).dumps()])
        if request == "check":
            fault = self._publish_readiness()
            return Answer([f"fail {fault}" if fault else f"ready {self._program_mtime}"])
        process = processes.read(caller.pid)
        starter = processes.starter_above(process, self._startd_pids())
        if not (process and starter):
            return Answer([])
        if request == "container":
            return Answer(
                self._answer_docker(registry, starter, process) if caller.uid in processes.daemon_uids() else []
            )
        job = Job.inspect(starter, process, caller.uid, registry.policy)
        if request == "unrunnable":
            return self._expect_second_start(job)
        return self._answer_wrapper(registry, job, joining=request == "join")

    def _status(self, registry: ClaimRegistry, caller: Caller) -> NodeStatus:
        """Returns the node's status as this caller may see it.

        For root and HTCondor's account, the claims are first reconciled with the kernel, as in a poll. Any other user
        sees the claims as they stand, without the ids and owners of other users' jobs. Either way, the node's readiness
        is published anew.
        """
        is_admin = caller.uid in processes.daemon_uids()
        if is_admin:
            with log.surviving("polling for the status"):
                list(self._reconcile(registry))
        for_user = None if is_admin else account(caller.uid)
        return snapshot.of(registry, for_user, self._poll_error, fault=self._publish_readiness())

    def _answer_wrapper(self, registry: ClaimRegistry, job: Job, joining: bool) -> Answer:
        """Answers the wrapper of a job, or of a login if `joining` is set, with the instructions for its launch.

        A new job is given CPUs. A login, or a job that restarts from a checkpoint, gets those of the existing claim.

        Any other caller, and a login to an unpinned job, gets an empty answer.
        """
        starter, process = job.starter, job.process
        is_login = joining and any(other.pid != process.pid for other in processes.launched_by(starter))
        is_launch = process.parent == starter.pid and not is_login
        claim = registry.get(starter)
        if is_launch and (not claim or claim.origin != "wrapper"):
            claim = self._admit(registry, job, claim)
        elif claim and claim.cpus:
            claim.pid = process.pid if is_launch else claim.pid
            # A login's cpuset would not hold the job beside it.
            if (claim.confinement.cgroups or is_launch) and (cgroup := admission.enter_cgroup(job)[0]):
                claim.confinement.cgroups = sorted({*claim.confinement.cgroups, cgroup.directory})
            registry.record(claim)
            enforcement.prepare_cgroups(registry, claim)
            if is_launch:
                self._meters.resume(claim)
            if is_login and not claim.identity.in_docker:
                logins.prepare(registry, claim)
        else:
            return Answer([])
        delivery = self._deliveries.send(registry, claim) if is_launch else None
        return Answer(list(instructions.for_launch(registry, claim, job)), delivery)

    def _answer_docker(self, registry: ClaimRegistry, starter: Process, process: Process) -> list[str]:
        """Answers `corepin docker`: gives CPUs to a container that is being created, or notes a starting one's id."""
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
        """Notes a job whose program the wrapper could not run, so that its next start leaves the wrapper out."""
        if self._publisher and job.process.parent == job.starter.pid:
            self._publisher.second_starts.expect(job.starter.pid, job.ad.string("GlobalJobId"))
            self._publish_readiness()
        return Answer([])

    def _admit(self, registry: ClaimRegistry, job: Job, found: Claim | None) -> Claim:
        """Makes and records the claim of a starting job, and pins the job.

        The job stays unpinned if it is exempt, has opted out or is of unknown size, or if pinning is switched off.
        `found` is the claim that a poll made for this starter before its wrapper asked. It is restored if pinning
        fails.
        """
        registry.release_exited()
        size = self._sizes.of(job, self._inputs.startds[0], registry.policy, registry.allocator.capacity)
        claim = admission.unpinned_claim(registry, job, size, "wrapper")
        # The job's starter may have read the configuration just before pinning was switched off.
        if registry.is_switched_off and not claim.confinement.reason:
            claim.leave_unpinned(Reason.SWITCHED_OFF)
        if claim.confinement.reason:
            if claim.confinement.reason_code == Reason.UNKNOWN_SIZE.code:
                self._counters.failed_claims["unknown_size"] += 1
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
        enforcement.unbind_overcommitted(registry)
        self._migrations.advance(registry)
        return claim

    def _refresh_registry(self) -> ClaimRegistry | None:
        """Brings the registry up to date with the policy, the topology and the switch, and returns it.

        If the policy or the topology cannot be read, the registry keeps the earlier ones. Returns None if they have
        never been read.
        """
        try:
            if self._inputs.changed():
                self._reload_inputs()
                self._input_error = ""
        except Exception as error:
            self._inputs.forget()
            if self._input_error != str(error):
                log.warning(f"{'keeping the earlier policy' if self._registry else 'jobs run unpinned'}: {error}")
            self._input_error = str(error)
        if self._registry is not None:
            self._follow_switch(self._registry)
        return self._registry

    def _reload_inputs(self) -> None:
        """Reads the policy and the topology into the registry.

        The first call creates the registry from the claim files. A later one lets the next poll find the unpinned jobs
        anew, since the new policy may adopt them.
        """
        if self._registry is None:
            registry = ClaimRegistry(self._files, *self._inputs.read(), self._inputs.sysroot, self._counters)
            moves.resume_moves(registry)
            self._registry = registry
            return
        self._registry.reset(*self._inputs.read())
        _forget_unpinned(self._registry)

    def _follow_switch(self, registry: ClaimRegistry) -> None:
        """Notes in the registry whether pinning is switched off. Once it is on again, unpinned jobs may be adopted."""
        if (is_off := self._inputs.is_switched_off()) != registry.is_switched_off:
            registry.is_switched_off = is_off
            log.warning(f"pinning is switched {'off' if is_off else 'on'}")
            if registry.policy.adopt and not is_off:
                with log.surviving("switching on"):
                    _forget_unpinned(registry)

    def _reconcile(self, registry: ClaimRegistry) -> Iterator[None]:
        """Reconciles the claims with the kernel, in steps, and then starts pending migrations and history updates."""
        second_starts = self._publisher.second_starts.starters() if self._publisher else set()
        yield from reconciliation.reconcile(registry, self._inputs.startds, self._sizes, self._meters, second_starts)
        self._migrations.advance(registry)
        self._deliveries.send_all(registry)

    def _fault(self) -> str:
        """Returns why starters should start jobs without the wrapper, or "" if they can use it."""
        if self._registry is None:
            return f"the service cannot pin jobs: {self._input_error}"
        return self._publisher.readiness.fault() if self._publisher else ""

    def _publish_readiness(self) -> str:
        """Publishes to the starters and the startd whether the node can pin jobs.

        Returns why a job that started now might not be pinned, or "" if all is well.
        """
        fault = self._fault()
        has_just_failed = time.monotonic() < self._unready_until
        error = fault or ("a job could not be pinned just now" if has_just_failed else "")
        if self._publisher:
            with log.surviving("publishing to the starters"):
                self._publisher.publish_to_starters(fault)
            with log.surviving("writing the slots' attributes"):
                self._publisher.attributes.write(self._registry, error)
        return error

    def _startd_pids(self) -> list[int]:
        return [startd.pid for startd in self._inputs.startds]


def _forget_unpinned(registry: ClaimRegistry) -> None:
    """Drops the claims of jobs that were found unpinned, so that the next poll finds them anew and may adopt them."""
    for claim in registry:
        if claim.origin == "found" and not claim.cpus:
            registry.release(claim)


def _notify_systemd(message: bytes) -> None:
    """Sends a message to systemd's notification socket, if there is one."""
    with (
        suppress(KeyError, OSError),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK) as systemd,
    ):
        systemd.sendto(message, os.environ["NOTIFY_SOCKET"].replace("@", "\0", 1))
