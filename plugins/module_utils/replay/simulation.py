"""A node on paper: jobs start and end under our placement, or under HTCondor's."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import replace

from ..placement.ledger import Ledger
from ..placement.request import Request, Shares, Tenant

Answer = dict[Hashable, Shares]
"""Every job whose CPUs a start has set or changed."""


class Ours:
    def __init__(self, ledger: Ledger, make_room: bool) -> None:
        self.ledger, self._make_room = ledger, make_room
        self._tenants: dict[Hashable, Tenant] = {}

    def start(self, job: Hashable, cpus: int, tenant: Tenant | None) -> Answer:
        """A job without a `tenant` is never moved."""
        if self._make_room:
            shares, moves = self.ledger.make_room(Request(cpus), self._tenants.get)
        else:
            shares, moves = self.ledger.place(Request(cpus)), {}
        for other in moves:
            self._tenants[other] = replace(self._tenants[other], moves=self._tenants[other].moves + 1)
        if tenant:
            self._tenants[job] = tenant
        answer = {job: shares, **moves}
        for holder, held in answer.items():
            self.ledger.hold(holder, held)
        return answer

    def end(self, job: Hashable) -> None:
        self.ledger.release(job)
        self._tenants.pop(job, None)


class Stock:
    """A model of ASSIGN_CPU_AFFINITY: for each slot CPU the least used one, lowest number first."""

    def __init__(self, cpus: Iterable[int]) -> None:
        self._use = dict.fromkeys(sorted(cpus), 0)
        self._held: Answer = {}

    def start(self, job: Hashable, cpus: int, tenant: Tenant | None) -> Answer:
        self._held[job] = tuple(self._take() for _ in range(cpus))
        return {job: self._held[job]}

    def end(self, job: Hashable) -> None:
        for cpu in self._held.pop(job):
            self._use[cpu] -= 1

    def _take(self) -> int:
        cpu = min(self._use, key=self._use.__getitem__)
        self._use[cpu] += 1
        return cpu
