"""Lending on a live node: measures what each job wants, and widens or narrows the borrowers' cpusets."""

from __future__ import annotations

import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from functools import partial

from .... import cpulist, log
from ....placement.lending.balance import Demand
from ....placement.lending.loans import Loans, lend_in_steps
from ..enforce import enforcement
from ..measure.demand import MAX_THREADS, Meter, Steady
from . import rights
from .claim import Claim
from .registry import ClaimRegistry

READS_PER_LOOK = 400  # of jobs' threads, which bounds what lending costs
READS_PER_JOB = 3  # to list its threads


@dataclass
class _Account:
    meter: Meter = field(default_factory=Meter)
    wanted: Steady = field(default_factory=Steady)
    pins_itself: bool = False  # for good: a mask of exactly its own CPUs shows only under a loan


class Lender:
    def __init__(self) -> None:
        self._accounts: dict[tuple[int, int], _Account] = {}

    def look(self, registry: ClaimRegistry) -> Iterator[None]:
        """In short steps, between which jobs may start and end."""
        is_on = registry.policy.lend_cpus != "none"
        claims = [claim for claim in registry if is_on and claim.method == "cpuset" and claim.cgroups]
        self._accounts = {_key(claim): self._accounts.get(_key(claim)) or _Account() for claim in claims}
        loans: Loans | None = {}
        registry.newly_claimed.clear()
        if claims:
            allocator = registry.allocator.without(())
            yield from self._measure(registry, claims)
            demands: dict[Hashable, Demand] = {}
            for claim in claims:
                with log.surviving(claim):
                    demands.update(self._demand(registry, claim))
                yield None
            for loans in lend_in_steps(allocator, demands, registry.policy.lend_cpus == "anywhere"):  # noqa: B007
                yield None
        yield from self._carry_out(registry, loans or {})

    def _measure(self, registry: ClaimRegistry, claims: list[Claim]) -> Iterator[None]:
        for claim in claims:
            with log.surviving(claim):
                self._accounts[_key(claim)].meter.read_use(claim, time.monotonic())
            yield None
        meters = ((self._accounts[_key(claim)].meter, claim) for claim in claims)
        due = sorted(
            (pair for pair in meters if pair[0].needs_threads_read),
            key=lambda pair: (pair[0].is_settled, pair[0].threads_read_at),
        )
        reads = 0
        for meter, claim in due:
            with log.surviving(claim):
                threads = rights.threads_of(claim)[:MAX_THREADS]
                reads += READS_PER_JOB + len(threads)
                meter.read_threads(threads)
                if not claim.masks_outdated and registry.holds(claim):
                    given = registry.cpus_with_loan(claim) & registry.topology.online
                    self._accounts[_key(claim)].pins_itself |= rights.pins_itself(threads, given)
            if reads >= READS_PER_LOOK:
                return
            yield None

    def _demand(self, registry: ClaimRegistry, claim: Claim) -> dict[Hashable, Demand]:
        """None yet for a job that is too new to tell."""
        account = self._accounts[_key(claim)]
        if account.meter.reading is None:
            return {}
        account.wanted.follow(account.meter.reading, len(claim.cpus))
        is_fixed = rights.is_fixed(claim)
        # Without its file, a new service would take the whole cpuset for the job's own.
        may_borrow = not (
            is_fixed or claim.max_sockets or account.pins_itself or claim.masks_outdated
        ) and registry.is_saved(claim)
        within = partial(rights.allowed_cpus, registry, claim)
        borrowed = registry.loans.get(claim.starter, frozenset())
        return {claim.starter: Demand(account.wanted.value or 0, may_borrow, not is_fixed, within, borrowed)}

    def _carry_out(self, registry: ClaimRegistry, loans: Loans) -> Iterator[None]:
        for claim in registry if loans or registry.loans else ():
            loan = loans.get(claim.starter, frozenset()) - registry.newly_claimed
            if not registry.newly_claimed.isdisjoint(claim.cpus):  # it may have moved meanwhile
                loan &= registry.loans.get(claim.starter, frozenset())
            if registry.holds(claim) and loan != registry.loans.get(claim.starter, frozenset()):
                log.info(f"{claim}; it borrows {f'CPUs {cpulist.render(loan)}' if loan else 'no more'}")
                enforcement.set_loan(registry, claim, loan)
                yield None


def _key(claim: Claim) -> tuple[int, int]:
    return claim.starter, claim.started
