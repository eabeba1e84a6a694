"""Measures the node's jobs at a bounded cost: for their histories now and then, and for lending at every look."""

from __future__ import annotations

import time
from collections.abc import Iterator

from .... import log
from ..claims.claim import Claim, Tally
from ..claims.registry import ClaimRegistry
from ..jobs import members
from .demand import ASLEEP, Meter

READS_PER_LOOK = 200  # of jobs' threads
READS_PER_JOB = 4  # to list its threads
HEAD_START_SECONDS = 10  # in the queue for those reads, for a job whose use has changed
# A job's history is brought up to date whenever the job has grown older by a tenth, within these bounds.
MIN_SECONDS, MAX_SECONDS = 4, 300


def new_tally() -> Tally:
    now = time.monotonic()
    return Tally(began=now, at=now, told_at=now)


class Meters:
    def __init__(self) -> None:
        self._meters: dict[tuple[int, int], Meter] = {}
        self._last_look = 0.0

    def of(self, claim: Claim) -> Meter | None:
        meter = self._meters.get(claim.key)
        # A job that was found before its wrapper asked has a new claim by now.
        return meter if meter and (claim.tally is None or claim.tally is meter.tally) else None

    def look(self, registry: ClaimRegistry) -> Iterator[Claim | None]:
        """In short steps. It yields each job whose history is now due for new figures."""
        claims = [claim for claim in registry if claim.cgroups or not claim.in_docker]
        self._meters = {claim.key: self.of(claim) or _meter_for(claim) for claim in claims}
        now, lends = time.monotonic(), registry.policy.lend_cpus != "none"
        for claim in claims if registry.loans else ():
            self._meters[claim.key].tally.borrowed_seconds += len(registry.loans.get(claim.starter, ())) * (
                now - self._last_look
            )
        self._last_look = now
        if lends:
            for claim in claims:
                with log.surviving(claim):
                    self._meters[claim.key].read_use(members.cpu_seconds_of(claim), time.monotonic())
                yield None
        reads = 0
        for claim, is_urgent in self._in_turn(registry, claims, now, lends):
            if reads >= READS_PER_LOOK and not is_urgent:
                return
            meter = self._meters[claim.key]
            with log.surviving(claim):
                if not lends:
                    meter.read_use(members.cpu_seconds_of(claim), time.monotonic())
                threads = members.threads_of(claim)
                reads += (READS_PER_JOB + meter.read_threads(threads)) * (not is_urgent) if threads else 0
                yield claim if threads and _is_due(claim, now) else None

    def _in_turn(
        self, registry: ClaimRegistry, claims: list[Claim], now: float, lends: bool
    ) -> list[tuple[Claim, bool]]:
        """An owner that stirs while its CPUs are lent is urgent: its threads are read whatever the others do."""
        lent = frozenset().union(*registry.loans.values())
        queue = []
        for claim in claims:
            meter = self._meters[claim.key]
            if _is_due(claim, now) or (lends and meter.used >= ASLEEP):
                is_urgent = bool(meter.unsettled) and not claim.has_home and not lent.isdisjoint(claim.cpus)
                queue.append((not is_urgent, meter.tally.at - HEAD_START_SECONDS * bool(meter.unsettled), claim))
        return [(claim, not may_wait) for may_wait, _, claim in sorted(queue, key=lambda entry: entry[:2])]


def _meter_for(claim: Claim) -> Meter:
    """A job that we did not see starting has no tally of its own, since that would not cover its run."""
    if claim.tally:
        return Meter(claim.tally)
    tally = new_tally()
    with log.surviving(claim):
        tally.used_seconds = members.cpu_seconds_of(claim)
    return Meter(tally)


def _is_due(claim: Claim, now: float) -> bool:
    tally = claim.tally
    return bool(tally and now - tally.told_at >= min(max((now - tally.began) / 10, MIN_SECONDS), MAX_SECONDS))
