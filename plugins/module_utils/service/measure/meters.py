"""Measures the node's jobs at a bounded cost: now and then for their ads, and at every poll for lending.

Each job is given by its claim, whose tally holds the sums over the job's run so far (claims/claim.py). A meter adds to
that tally (demand.py). The job's figures are the averages that are published from it.
"""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping

from ... import kernel, log
from ...condor import processes
from ..claims import members
from ..claims.claim import Claim, Tally
from ..claims.registry import ClaimRegistry
from .demand import ASLEEP, Meter
from .suspension import SuspensionWatch

# The work of one poll is limited. It is counted in reads of a small file.
READS_PER_POLL = 200
READS_PER_JOB = 4  # the cost of listing a job's threads
READS_PER_PUBLISH = 20  # the cost of saving a job's figures and sending them to its starter
HEAD_START_SECONDS = 10  # A job whose use has changed moves this far ahead in the queue for reads.
# A job's figures are published whenever the job has grown older by a tenth, within these bounds.
MIN_SECONDS, MAX_SECONDS = 4, 300


def new_tally() -> Tally:
    now = time.monotonic()
    return Tally(began=now, at=now, told_at=now)


class Meters:
    """Meters holds a meter for each running job, and decides which jobs are measured in each poll."""

    def __init__(self) -> None:
        self._meters: dict[tuple[int, int], Meter] = {}
        self._watches: dict[int, SuspensionWatch] = {}  # by the job's first process
        self._last_poll = time.monotonic()

    def of(self, claim: Claim) -> Meter | None:
        """Returns the job's meter, or None if it has none.

        A meter does not count if the job has got a new tally since the meter was made.
        """
        meter = self._meters.get(claim.key)
        # A job that was found before its wrapper asked has a new claim by now.
        return meter if meter and (claim.figures.tally is None or claim.figures.tally is meter.tally) else None

    def resume(self, claim: Claim) -> None:
        """Resumes measuring a job that has a new first process and maybe a new cgroup, as after a checkpoint."""
        with log.surviving(claim):
            meter = self._meters[claim.key] = self.of(claim) or _new_meter(claim, {})
            meter.resume(members.cpu_seconds_of(claim, {}), time.monotonic())

    def poll(self, registry: ClaimRegistry) -> Iterator[Claim | None]:
        """Measures the jobs, and yields each job whose figures are due to be published.

        While any job may borrow CPUs, every job's CPU use is read. Threads cost more to read, so the jobs take turns:
        after READS_PER_POLL reads, the rest wait for a later poll, even if they are due. A job in Docker is left out
        until its cgroup is known.

        It also yields None after each short step, so that the caller can do more urgent work in between.
        """
        claims = [claim for claim in registry if claim.confinement.cgroups or not claim.identity.in_docker]
        orphans: Mapping[int, int] = {}
        with log.surviving("listing processes"):
            orphans = {} if all(claim.confinement.cgroups for claim in claims) else processes.orphans()
        self._meters = {claim.key: self.of(claim) or _new_meter(claim, orphans) for claim in claims}
        now, lends = time.monotonic(), registry.lends
        for claim in claims if registry.loans else ():
            loan = registry.loans.get(claim.starter, ())
            self._meters[claim.key].tally.borrowed_seconds += len(loan) * (now - self._last_poll)
        since_last_poll, self._last_poll = now - self._last_poll, now
        yield from self._count_suspensions(claims, since_last_poll)
        if lends:
            for claim in claims:
                with log.surviving(claim):
                    self._meters[claim.key].read_use(members.cpu_seconds_of(claim, orphans), time.monotonic())
                yield None
        reads = 0
        for claim, is_urgent in self._reading_order(registry, claims, now, lends):
            if reads >= READS_PER_POLL and not is_urgent:
                return
            meter = self._meters[claim.key]
            with log.surviving(claim):
                if not lends:
                    meter.read_use(members.cpu_seconds_of(claim, orphans), time.monotonic())
                # A job that has exited for a checkpoint took its CPU time along, and would be counted as idle.
                threads = members.threads_of(claim) if kernel.pid_exists(claim.pid) else []
                is_due = bool(threads) and _is_due_to_publish(claim, meter, now)
                cost = READS_PER_JOB + meter.read_threads(threads) if threads else READS_PER_JOB
                if not is_urgent:
                    reads += cost + (READS_PER_PUBLISH if is_due else 0)
                yield claim if is_due else None

    def _count_suspensions(self, claims: list[Claim], seconds: float) -> Iterator[None]:
        """Adds `seconds`, the time since the last poll, to each job that is suspended now. Yields after each job."""
        self._watches = {claim.pid: self._watches[claim.pid] for claim in claims if claim.pid in self._watches}
        for claim in claims:
            with log.surviving(claim):
                if claim.pid not in self._watches:
                    self._watches[claim.pid] = SuspensionWatch(claim)
                meter = self._meters[claim.key]
                meter.is_suspended = self._watches[claim.pid].is_suspended()
                meter.suspended_seconds += seconds if meter.is_suspended else 0
            yield None

    def _reading_order(
        self, registry: ClaimRegistry, claims: list[Claim], now: float, lends: bool
    ) -> list[tuple[Claim, bool]]:
        """Returns the jobs whose threads are to be read, in order, each with whether it is urgent.

        These are the jobs that are due to be published and, if `lends` is set, all that are not asleep. Urgent jobs
        come first, then new ones, and then those that were read longest ago. A job whose CPU use has just changed gets
        a head start.

        A job is urgent if its use has just changed while some of its own CPUs are lent to another job. Its reads do not
        count towards the poll's limit.
        """
        lent = frozenset().union(*registry.loans.values())
        queue = []
        for claim in claims:
            meter = self._meters[claim.key]
            if _is_due_to_publish(claim, meter, now) or (lends and meter.used >= ASLEEP):
                is_urgent = bool(meter.unsettled) and not claim.has_home and not lent.isdisjoint(claim.cpus)
                is_new = meter.tally.at == meter.tally.began  # A new job goes first, since it may soon be over.
                head_start = HEAD_START_SECONDS if meter.unsettled else 0
                waits_since = 0 if is_new else meter.tally.at - head_start
                queue.append((not is_urgent, waits_since, claim))
        return [(claim, not may_wait) for may_wait, _, claim in sorted(queue, key=lambda entry: entry[:2])]


def _new_meter(claim: Claim, orphans: Mapping[int, int]) -> Meter:
    """Returns a new meter for a job.

    If the service did not see the job start, the meter's tally is not stored, since it would not cover the whole run.
    """
    if claim.figures.tally:
        return Meter(claim.figures.tally)
    tally = new_tally()
    with log.surviving(claim):
        tally.used_seconds = members.cpu_seconds_of(claim, orphans)
    return Meter(tally)


def _is_due_to_publish(claim: Claim, meter: Meter, now: float) -> bool:
    """Returns whether a job's figures should be published now.

    The pause between two publications is a tenth of the job's age, but at least MIN_SECONDS and at most MAX_SECONDS.
    For example, it is 60 s for a job that is 10 minutes old.

    A job that resumes after a suspension is due at once, and from then on its age leaves out the suspension. A job that
    the service did not see start is never due.
    """
    if not (tally := claim.figures.tally):
        return False
    if meter.suspended_seconds and not meter.is_suspended:
        return True
    age = now - tally.began - (0 if meter.is_suspended else tally.suspended_seconds)
    return now - tally.told_at >= min(max(age / 10, MIN_SECONDS), MAX_SECONDS)
