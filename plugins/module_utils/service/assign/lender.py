"""Lends idle CPUs on a live node. placement/lending/ decides on the loans, from each job's measured demand.

A job's demand is the CPUs that it uses, plus those that it waits for. Its loan is the CPUs that it borrows. Each job is
given by its claim (claims/claim.py).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial

from ... import cpulist, log
from ...placement.lending.budget import Demand
from ...placement.lending.loans import Loans, lend_in_steps
from ...topology.model import Cpus
from ..claims import rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement
from ..measure.demand import SmoothedDemand
from ..measure.meters import Meters


class Lender:
    """The Lender follows each job's demand for CPUs, and changes the loans to match."""

    def __init__(self, meters: Meters) -> None:
        self._meters = meters
        self._wanted: dict[tuple[int, int], SmoothedDemand] = {}

    def poll(self, registry: ClaimRegistry) -> Iterator[None]:
        """Works out the loans from the latest measurements, and applies them.

        It yields after each short step, and jobs may start and end in between.
        """
        claims = [claim for claim in registry if claim.cpus] if registry.lends else []
        self._wanted = {claim.key: self._wanted.get(claim.key) or SmoothedDemand() for claim in claims}
        loans: Loans | None = {}
        registry.newly_claimed.clear()
        if claims:
            demands: dict[Hashable, Demand] = {
                claim.starter: demand for claim in claims if (demand := self._update_demand(registry, claim))
            }
            steps = lend_in_steps(registry.allocator.without(()), demands, registry.policy.lend_cpus == "anywhere")
            # The last step gives the loans, so `loans` holds them once the loop has ended.
            for loans in steps:  # noqa: B007
                yield None
        yield from self._apply_loans(registry, loans or {})

    def _update_demand(self, registry: ClaimRegistry, claim: Claim) -> Demand | None:
        """Updates and returns the job's demand for CPUs. Returns None if the job is too new to have been measured."""
        meter, wanted = self._meters.of(claim), self._wanted[claim.key]
        if not meter or meter.reading is None:
            return None
        wanted.update(meter.reading, len(claim.cpus))
        _, may_borrow, may_lend = rights.of(registry, claim)
        borrowed = registry.loans.get(claim.starter, frozenset())
        return Demand(wanted.value or 0, may_borrow, may_lend, partial(_borrowable_cpus, registry, claim), borrowed)

    def _apply_loans(self, registry: ClaimRegistry, loans: Loans) -> Iterator[None]:
        """Applies each loan that has changed, and yields after each.

        A loan is first cut in three ways. It loses the CPUs that any job was given during this poll. It cannot grow if
        the borrower's own CPUs are among those. And where the site polices CPU usage, a job with CPUs of its own
        borrows only as many as bring it up to its slot's `Cpus`.
        """
        for claim in registry if loans or registry.loans else ():
            loan = loans.get(claim.starter, frozenset()) - registry.newly_claimed
            if not registry.newly_claimed.isdisjoint(claim.cpus):  # The job may have moved meanwhile.
                loan &= registry.loans.get(claim.starter, frozenset())
            if registry.policy.usage_is_policed and not claim.has_home:
                loan = frozenset(sorted(loan)[: max(claim.identity.count - len(claim.cpus), 0)])
            if registry.holds(claim) and loan != registry.loans.get(claim.starter, frozenset()):
                log.info(f"{claim}; it borrows {f'CPUs {cpulist.render(loan)}' if loan else 'no more'}")
                enforcement.set_loan(registry, claim, loan)
                yield None


def _borrowable_cpus(registry: ClaimRegistry, claim: Claim) -> Cpus:
    """Returns the CPUs that the job may borrow.

    An error is logged and gives no CPUs. If it were raised, the other jobs' loans could not end.
    """
    with log.surviving(claim):
        return rights.reachable_cpus(registry, claim)
    return frozenset()
