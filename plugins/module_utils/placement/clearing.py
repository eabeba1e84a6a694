"""Which jobs must leave a target, so that it holds a larger one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .targets import Target
from .tenants import Mover

if TYPE_CHECKING:
    from .ledger import Ledger


class Clearing(NamedTuple):
    leavers: tuple[Mover, ...]
    units: frozenset[int]  # of the cores that then hold the job


class Seats:
    """The cores of a target, by index. With `whole`, a core counts only once no other job is on it."""

    def __init__(self, ledger: Ledger, target: Target, movers: Sequence[Mover], whole: bool) -> None:
        self.movers = movers
        self._cores, self._count = target.cores, target.span.cores
        load, size = ledger.load, ledger.oversubscription
        self._free = [sum([size - load[unit] for unit in core if load[unit] < size]) for core in self._cores]
        self._empty_at = [  # the room at which a core is rid of all jobs
            free + sum(load[unit] for unit in ledger.layout.core[core[0]])
            for core, free in zip(self._cores, self._free)
            if whole
        ]
        index = {unit: seat for seat, core in enumerate(self._cores) for unit in core}
        self._taken = {mover: [index[unit] for unit in mover.shares if unit in index] for mover in movers}

    def room(self, leavers: Iterable[Mover]) -> int:
        return sum(sorted(self._rooms(leavers), reverse=True)[: self._count])

    def clearings(self, shares: int, prices: Mapping[Mover, float]) -> Iterator[Clearing]:
        """A few cheap ways to free the shares. Large jobs free more, but are harder to house, so each size is tried."""
        allowed = prices
        while self.room(allowed) >= shares:
            leavers = self._needed(self._enough(shares, allowed), shares, prices)
            roomiest = sorted(zip(self._rooms(leavers), self._cores), key=lambda pair: -pair[0])[: self._count]
            yield Clearing(leavers, frozenset(unit for _, core in roomiest for unit in core))
            if not leavers:
                return
            largest = max(mover.size for mover in leavers)
            allowed = {mover: price for mover, price in allowed.items() if mover.size < largest}

    def _rooms(self, leavers: Iterable[Mover]) -> list[int]:
        rooms = self._free.copy()
        for mover in leavers:
            for seat in self._taken[mover]:
                rooms[seat] += 1
        return [room * (room == empty) for room, empty in zip(rooms, self._empty_at)] or rooms

    def _enough(self, shares: int, prices: Mapping[Mover, float]) -> list[Mover]:
        """Empty the cheapest of the roomiest cores. A job's price is split over the shares that it frees here."""
        movers = list(prices)
        costs = [0.0] * len(self._cores)
        sitting: list[list[int]] = [[] for _ in self._cores]  # as a tie-break, keeps the cores of one job together
        for number, mover in enumerate(movers):
            for seat in self._taken[mover]:
                costs[seat] += prices[mover] / len(self._taken[mover])
                sitting[seat].append(number)
        leaving: set[int] = set()
        for room, _, numbers in sorted(zip(self._rooms(movers), costs, sitting), key=lambda row: (-row[0], row[1:])):
            if shares <= 0:
                break
            leaving.update(numbers)
            shares -= room
        return [movers[number] for number in sorted(leaving)]

    def _needed(self, leavers: list[Mover], shares: int, prices: Mapping[Mover, float]) -> tuple[Mover, ...]:
        """Let every job stay that can, the dearest first."""
        for mover in sorted(leavers, key=lambda mover: -prices[mover]):
            others = [other for other in leavers if other is not mover]
            if self.room(others) >= shares:
                leavers = others
        return tuple(leavers)
