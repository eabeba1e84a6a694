"""Where a job could go if the smaller jobs there left."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from .domains import KIND, L3, NODE, SOCKET, Level, fewest, joined, roomiest_first
from .layout import Site
from .request import Shares
from .span import Span

if TYPE_CHECKING:
    from .ledger import Ledger


class Aim(NamedTuple):
    """The fewest domains at these levels and, if `tight`, the fewest cores."""

    levels: tuple[Level, ...]
    tight: bool


# Each is tried where those before it are out of reach.
AIMS = (Aim((NODE, SOCKET, KIND, L3), True), Aim((NODE, SOCKET, KIND, L3), False), Aim((NODE,), False))
SOCKET_AIM = Aim((SOCKET, NODE, KIND, L3), True)


class Lot(NamedTuple):
    site: Site
    free: int
    room: int  # if the smaller jobs left


class Target(NamedTuple):
    """The job is to get `span.cores` of these cores, and is then no wider than `span`."""

    cores: list[tuple[int, ...]]
    span: Span

    @property
    def units(self) -> frozenset[int]:
        return frozenset(unit for core in self.cores for unit in core)


class Prospect:
    """The room among these units for a job of this size, if all the candidates left."""

    def __init__(self, ledger: Ledger, units: frozenset[int], size: int, candidates: Mapping[Hashable, Shares]) -> None:
        self._ledger, self._units, self._size = ledger, units, size
        self.occupants: dict[int, list[Hashable]] = {}  # of each unit, once for each share
        for job, shares in candidates.items():
            for unit in shares:
                if unit in units:
                    self.occupants.setdefault(unit, []).append(job)
        free = Counter({block.site: block.room for block in ledger.free(units)})
        room = free.copy()
        for unit, jobs in self.occupants.items():
            room[ledger.layout.site[unit]] += len(jobs)
        self._lots = [Lot(site, free[site], room[site]) for site in sorted(room, key=lambda site: (-free[site], site))]
        self._holds_job = sum(room.values()) >= size

    def targets(self, aim: Aim) -> Iterator[Target]:
        """Those with most free room first."""
        if not self._holds_job:
            return
        # The roomiest nodes may sit on different sockets, so the fewest sockets are searched as well.
        regions = [*fewest([self._lots], SOCKET, self._size), self._lots]
        for level in aim.levels:
            regions = fewest(regions, level, self._size)
        distinct = dict.fromkeys(tuple(sorted(region)) for region in regions)
        for region in sorted(distinct, key=lambda region: -sum(lot.free for lot in region)):
            yield self._target(region, aim.tight)

    def sockets(self, count: int) -> Iterator[Target]:
        """Ways to take that many sockets, roomiest first, whether or not they hold the job."""
        sockets = roomiest_first(self._lots, SOCKET)
        return (self._target(region, False) for region in joined(sockets, min(count, len(sockets)), 1))

    def _target(self, region: Sequence[Lot], tight: bool) -> Target:
        cores = [core for lot in region for core in self._ledger.layout.cores_at[lot.site]]
        if not all(map(self._units.issuperset, cores)):
            cores = [part for core in cores if (part := tuple(unit for unit in core if unit in self._units))]
        sizes = sorted((len(core) * self._ledger.oversubscription for core in cores), reverse=True)
        count = bisect_left(list(accumulate(sizes)), self._size) + 1 if tight else min(len(cores), self._size)
        return Target(cores, Span.over((lot.site for lot in region), count))
