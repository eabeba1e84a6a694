"""A node on paper: jobs start and end under our placement, or under HTCondor's."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from ..placement.allocator import CpuAllocator
from ..placement.lending.balance import Demand
from ..placement.lending.loans import lend
from ..placement.make_room.decision import make_room
from ..placement.make_room.movable import MoveLimits
from ..placement.request import Request, Shares

Answer = dict[Hashable, Shares]
"""Every job whose CPUs a start has set or changed."""


class Ours:
    def __init__(self, allocator: CpuAllocator, make_room: bool, lend: str | None = None) -> None:
        self.lend = lend
        self.allocator, self._make_room = allocator, make_room
        self._limits: dict[Hashable, MoveLimits] = {}

    def start(self, job: Hashable, cpus: int, limits: MoveLimits | None) -> Answer:
        """A job without `limits` is never moved."""
        if self._make_room:
            shares, moves = make_room(self.allocator, Request(cpus), self._limits.get)
        else:
            shares, moves = self.allocator.place(Request(cpus)), {}
        for other in moves:
            self._limits[other] = replace(self._limits[other], moves=self._limits[other].moves + 1)
        if limits:
            self._limits[job] = limits
        answer = {job: shares, **moves}
        for holder, held in answer.items():
            self.allocator.hold(holder, held)
        return answer

    def loans(self, wanted: Mapping[Hashable, float]) -> Answer:
        demands = {job: Demand(cpus) for job, cpus in wanted.items()}
        return {
            job: tuple(sorted(cpus)) for job, cpus in lend(self.allocator, demands, self.lend == "anywhere").items()
        }

    def end(self, job: Hashable) -> None:
        self.allocator.release(job)
        self._limits.pop(job, None)


class Stock:
    """A model of ASSIGN_CPU_AFFINITY: for each slot CPU the least used one, lowest number first."""

    def __init__(self, cpus: Iterable[int]) -> None:
        self._use = dict.fromkeys(sorted(cpus), 0)
        self._held: Answer = {}

    def start(self, job: Hashable, cpus: int, limits: MoveLimits | None) -> Answer:
        self._held[job] = tuple(self._take() for _ in range(cpus))
        return {job: self._held[job]}

    def end(self, job: Hashable) -> None:
        for cpu in self._held.pop(job):
            self._use[cpu] -= 1

    def _take(self) -> int:
        cpu = min(self._use, key=self._use.__getitem__)
        self._use[cpu] += 1
        return cpu
