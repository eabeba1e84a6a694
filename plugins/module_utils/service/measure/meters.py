"""Measures the node's jobs at a bounded cost: for their histories now and then, and for lending at every look."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping

from ... import log
from ...condor import processes
from ..claims import members
from ..claims.claim import Claim, Tally
from ..claims.registry import ClaimRegistry
from .demand import ASLEEP, Meter
from .suspension import SuspensionWatch

# The work of one look, counted in reads of a small file.
READS_PER_LOOK = 200
READS_PER_JOB = 4  # to list its threads
READS_PER_TELLING = 20  # to save its figures, and send them to its starter
HEAD_START_SECONDS = 10  # in the queue for those reads, for a job whose use has changed
# A job's history is brought up to date whenever the job has grown older by a tenth, within these bounds.
MIN_SECONDS, MAX_SECONDS = 4, 300


def new_tally() -> Tally:
    now = time.monotonic()
    return Tally(began=now, at=now, told_at=now)


class Meters:
    def __init__(self) -> None:
        self._meters: dict[tuple[int, int], Meter] = {}
        self._watches: dict[int, SuspensionWatch] = {}  # by the job's first process
        self._last_look = time.monotonic()

    def of(self, claim: Claim) -> Meter | None:
        meter = self._meters.get(claim.key)
        # A job that was found before its wrapper asked has a new claim by now.
        return meter if meter and (claim.figures.tally is None or claim.figures.tally is meter.tally) else None

    def start_over(self, claim: Claim) -> None:
        """Follows a job that has just restarted from a checkpoint, with new processes and perhaps a new cgroup."""
        with log.surviving(claim):
            meter = self._meters[claim.key] = self.of(claim) or _meter_for(claim, {})
            meter.start_over(members.cpu_seconds_of(claim, {}), time.monotonic())

    def look(self, registry: ClaimRegistry) -> Iterator[Claim | None]:
        """In short steps. It yields each job whose history is now due for new figures."""
        claims = [claim for claim in registry if claim.confinement.cgroups or not claim.identity.in_docker]
        orphans: Mapping[int, int] = {}
        with log.surviving("listing processes"):
            orphans = {} if all(claim.confinement.cgroups for claim in claims) else processes.orphans()
        self._meters = {claim.key: self.of(claim) or _meter_for(claim, orphans) for claim in claims}
        now, lends = time.monotonic(), registry.lends
        for claim in claims if registry.loans else ():
            loan = registry.loans.get(claim.starter, ())
            self._meters[claim.key].tally.borrowed_seconds += len(loan) * (now - self._last_look)
        since_last_look, self._last_look = now - self._last_look, now
        yield from self._count_suspensions(claims, since_last_look)
        if lends:
            for claim in claims:
                with log.surviving(claim):
                    self._meters[claim.key].read_use(members.cpu_seconds_of(claim, orphans), time.monotonic())
                yield None
        reads = 0
        for claim, is_urgent in self._in_turn(registry, claims, now, lends):
            if reads >= READS_PER_LOOK and not is_urgent:
                return
            meter = self._meters[claim.key]
            with log.surviving(claim):
                if not lends:
                    meter.read_use(members.cpu_seconds_of(claim, orphans), time.monotonic())
                threads = members.threads_of(claim)
                is_due = bool(threads) and _is_due(claim, meter, now)
                cost = READS_PER_JOB + meter.read_threads(threads) if threads else READS_PER_JOB
                reads += 0 if is_urgent else cost + READS_PER_TELLING * is_due
                yield claim if is_due else None

    def _count_suspensions(self, claims: list[Claim], seconds: float) -> Iterator[None]:
        """A job that is suspended now counts as suspended since the last look."""
        self._watches = {claim.pid: self._watches[claim.pid] for claim in claims if claim.pid in self._watches}
        for claim in claims:
            with log.surviving(claim):
                if claim.pid not in self._watches:
                    self._watches[claim.pid] = SuspensionWatch(claim)
                meter = self._meters[claim.key]
                meter.is_suspended = self._watches[claim.pid].is_suspended()
                meter.suspended_seconds += seconds if meter.is_suspended else 0
            yield None

    def _in_turn(
        self, registry: ClaimRegistry, claims: list[Claim], now: float, lends: bool
    ) -> list[tuple[Claim, bool]]:
        """Returns the jobs whose threads are to be read, in order, each with whether it is urgent.

        A job is urgent if its CPU use has changed while its CPUs are lent. It is read even after the look's reads are
        spent.
        """
        lent = frozenset().union(*registry.loans.values())
        queue = []
        for claim in claims:
            meter = self._meters[claim.key]
            if _is_due(claim, meter, now) or (lends and meter.used >= ASLEEP):
                is_urgent = bool(meter.unsettled) and not claim.has_home and not lent.isdisjoint(claim.cpus)
                is_new = meter.tally.at == meter.tally.began  # and may soon be over
                waits_since = 0 if is_new else meter.tally.at - HEAD_START_SECONDS * bool(meter.unsettled)
                queue.append((not is_urgent, waits_since, claim))
        return [(claim, not may_wait) for may_wait, _, claim in sorted(queue, key=lambda entry: entry[:2])]


def _meter_for(claim: Claim, orphans: Mapping[int, int]) -> Meter:
    """A job whose start we did not see gets a tally that is not stored, since it would not cover the whole run."""
    if claim.figures.tally:
        return Meter(claim.figures.tally)
    tally = new_tally()
    with log.surviving(claim):
        tally.used_seconds = members.cpu_seconds_of(claim, orphans)
    return Meter(tally)


def _is_due(claim: Claim, meter: Meter, now: float) -> bool:
    """A job that goes on after a suspension is due at once, and is then as old as the time that it has run."""
    if not (tally := claim.figures.tally):
        return False
    if meter.suspended_seconds and not meter.is_suspended:
        return True
    age = now - tally.began - (0 if meter.is_suspended else tally.suspended_seconds)
    return now - tally.told_at >= min(max(age / 10, MIN_SECONDS), MAX_SECONDS)
