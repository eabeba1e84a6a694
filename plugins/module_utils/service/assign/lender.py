"""Lending on a live node: from what each job wants to the CPUs that it may use beside its own."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial

from ... import cpulist, log
from ...placement.lending.balance import Demand
from ...placement.lending.loans import Loans, lend_in_steps
from ...topology.model import Cpus
from ..claims import rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement
from ..measure.demand import Steady
from ..measure.meters import Meters


class Lender:
    def __init__(self, meters: Meters) -> None:
        self._meters = meters
        self._wanted: dict[tuple[int, int], Steady] = {}

    def look(self, registry: ClaimRegistry) -> Iterator[None]:
        """In short steps, between which jobs may start and end."""
        claims = [claim for claim in registry if claim.cpus] if registry.lends else []
        self._wanted = {claim.key: self._wanted.get(claim.key) or Steady() for claim in claims}
        loans: Loans | None = {}
        registry.newly_claimed.clear()
        if claims:
            demands: dict[Hashable, Demand] = {
                claim.starter: demand for claim in claims if (demand := self._demand(registry, claim))
            }
            steps = lend_in_steps(registry.allocator.without(()), demands, registry.policy.lend_cpus == "anywhere")
            for loans in steps:  # noqa: B007
                yield None
        yield from self._carry_out(registry, loans or {})

    def _demand(self, registry: ClaimRegistry, claim: Claim) -> Demand | None:
        """None yet for a job that is too new to tell."""
        meter, wanted = self._meters.of(claim), self._wanted[claim.key]
        if not meter or meter.reading is None:
            return None
        wanted.follow(meter.reading, len(claim.cpus))
        _, may_borrow, may_lend = rights.of(registry, claim)
        borrowed = registry.loans.get(claim.starter, frozenset())
        return Demand(wanted.value or 0, may_borrow, may_lend, partial(_reach, registry, claim), borrowed)

    def _carry_out(self, registry: ClaimRegistry, loans: Loans) -> Iterator[None]:
        for claim in registry if loans or registry.loans else ():
            loan = loans.get(claim.starter, frozenset()) - registry.newly_claimed
            if not registry.newly_claimed.isdisjoint(claim.cpus):  # it may have moved meanwhile
                loan &= registry.loans.get(claim.starter, frozenset())
            if registry.policy.usage_is_policed and not claim.has_home:
                loan = frozenset(sorted(loan)[: max(claim.identity.count - len(claim.cpus), 0)])
            if registry.holds(claim) and loan != registry.loans.get(claim.starter, frozenset()):
                log.info(f"{claim}; it borrows {f'CPUs {cpulist.render(loan)}' if loan else 'no more'}")
                enforcement.set_loan(registry, claim, loan)
                yield None


def _reach(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """One job's trouble must not keep the others' loans from ending."""
    with log.surviving(claim):
        return rights.reach(registry, claim)
    return frozenset()
