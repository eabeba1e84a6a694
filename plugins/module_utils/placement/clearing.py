"""Which jobs must leave a target, so that it holds a larger one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from .tenants import Mover


class Seat(NamedTuple):
    """One core of a target."""

    units: tuple[int, ...]
    free: int
    load: int  # of all jobs, on all threads of the core
    movers: list[Mover]  # once for each share


class Clearing(NamedTuple):
    leavers: tuple[Mover, ...]
    units: frozenset[int]  # of the cores that then hold the job


class Seats:
    """A job may use `count` of these. With `whole`, it uses only those that no other job is left on."""

    def __init__(self, seats: Sequence[Seat], count: int, whole: bool) -> None:
        self._seats, self._count, self._whole = seats, count, whole
        self.movers = dict.fromkeys(mover for seat in seats for mover in seat.movers)

    def room(self, leavers: Collection[Mover]) -> int:
        return sum(sorted(self._rooms(leavers), reverse=True)[: self._count])

    def clearings(self, shares: int, prices: Mapping[Mover, float]) -> Iterator[Clearing]:
        """A few cheap ways to free the shares. Large jobs free more, but are harder to house, so each size is tried."""
        for size in sorted({mover.size for mover in self.movers}):
            allowed = {mover: prices[mover] for mover in self.movers if mover.size <= size}
            if self.room(allowed) >= shares:
                leavers = self._needed(self._enough(shares, allowed), shares, prices)
                roomiest = sorted(zip(self._rooms(leavers), self._seats), key=lambda pair: -pair[0])[: self._count]
                yield Clearing(tuple(leavers), frozenset(unit for _, seat in roomiest for unit in seat.units))

    def _rooms(self, leavers: Collection[Mover]) -> list[int]:
        freed = [sum([mover in leavers for mover in seat.movers]) if seat.movers else 0 for seat in self._seats]
        return [0 if self._whole and gone < seat.load else seat.free + gone for seat, gone in zip(self._seats, freed)]

    def _enough(self, shares: int, prices: Mapping[Mover, float]) -> list[Mover]:
        """Empty the cheapest of the roomiest cores. A job's price is split over the shares that it frees here."""
        here = Counter(mover for seat in self._seats for mover in seat.movers)

        def order(pair: tuple[int, Seat]) -> tuple[int, float, list[tuple[int, ...]]]:
            room, seat = pair
            movers = [mover for mover in seat.movers if mover in prices]
            return -room, sum(prices[mover] / here[mover] for mover in movers), [mover.shares for mover in movers]

        leavers: dict[Mover, None] = {}
        for room, seat in sorted(zip(self._rooms(prices), self._seats), key=order):
            if shares <= 0:
                break
            leavers.update((mover, None) for mover in seat.movers if mover in prices)
            shares -= room
        return list(leavers)

    def _needed(self, leavers: Sequence[Mover], shares: int, prices: Mapping[Mover, float]) -> dict[Mover, None]:
        """Let every job stay that can, the dearest first."""
        needed = dict.fromkeys(leavers)
        for mover in sorted(leavers, key=lambda mover: -prices[mover]):
            del needed[mover]
            if self.room(needed) < shares:
                needed[mover] = None
        return needed
