"""The free room of a machine, as immutable values that the placement rules narrow down."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from .layout import Site


class Core(NamedTuple):
    """The units of one core that have room, roomiest first."""

    units: tuple[int, ...]
    rooms: tuple[int, ...]
    room: int
    idle: bool  # no job is on any thread of the core

    @classmethod
    def of(cls, room_by_unit: Iterable[tuple[int, int]], idle: bool) -> Core:
        free = sorted((-room, unit) for unit, room in room_by_unit if room > 0)
        rooms = tuple(-room for room, _ in free)
        return cls(tuple(unit for _, unit in free), rooms, sum(rooms), idle)

    def only(self, units: frozenset[int]) -> Core:
        if units.issuperset(self.units):
            return self
        return Core.of((pair for pair in zip(self.units, self.rooms) if pair[0] in units), self.idle)


class Block:
    """The free cores of one site. A block outlives many placements, so it remembers what is derived from it."""

    def __init__(self, site: Site, cores: Iterable[Core], unit_size: int) -> None:
        self.site = site
        self.cores = [core for core in cores if core.room]
        self.unit_size = unit_size  # the shares that an idle unit holds
        self.room = sum(core.room for core in self.cores)

    @cached_property
    def units(self) -> frozenset[int]:
        return frozenset(unit for core in self.cores for unit in core.units)

    @cached_property
    def widest_core(self) -> int:
        return max(len(core.units) for core in self.cores)

    @cached_property
    def idle_cores(self) -> Block:
        return self._with(core for core in self.cores if core.idle)

    @cached_property
    def idle_units(self) -> Block:
        size = self.unit_size
        if size == 1:
            return self
        return self._with(
            core if core.rooms[-1] == size else core.only(frozenset(core.units[: core.rooms.count(size)]))
            for core in self.cores
            if core.rooms[0] == size
        )

    def only(self, units: frozenset[int]) -> Block:
        if self.units <= units:
            return self
        return self._with(core.only(units) for core in self.cores if not units.isdisjoint(core.units))

    def _with(self, cores: Iterable[Core]) -> Block:
        return Block(self.site, cores, self.unit_size)


class Part(Protocol):
    """Some room at one site."""

    @property
    def site(self) -> Site: ...

    @property
    def room(self) -> int: ...


Region = Sequence[Block]


def room(region: Sequence[Part]) -> int:
    return sum([block.room for block in region])


def with_room(blocks: Iterable[Block]) -> Region:
    return [block for block in blocks if block.room]


def only(region: Region, units: frozenset[int]) -> Region:
    return with_room(block.only(units) for block in region if not units.isdisjoint(block.units))


def every_share(region: Region) -> list[int]:
    cores = (core for block in region for core in block.cores)
    return [unit for core in cores for unit, free in zip(core.units, core.rooms) for _ in range(free)]
