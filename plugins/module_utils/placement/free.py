"""The free room of a machine, as immutable values that the placement rules narrow down."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from .layout import Position


class Core(NamedTuple):
    """The units of one core that have room, roomiest first."""

    units: tuple[int, ...]
    rooms: tuple[int, ...]
    room: int
    idle: bool  # no job is on any thread of the core
    sizes: tuple[int, ...]  # the room that each would have with no job on it

    @classmethod
    def of(cls, size_and_load_by_unit: Iterable[tuple[int, int, int]], idle: bool) -> Core:
        free = sorted((load - size, unit, size) for unit, size, load in size_and_load_by_unit if size > load)
        rooms = tuple(-room for room, _, _ in free)
        return cls(tuple(unit for _, unit, _ in free), rooms, sum(rooms), idle, tuple(size for _, _, size in free))

    def only(self, units: frozenset[int]) -> Core:
        if units.issuperset(self.units):
            return self
        each = zip(self.units, self.sizes, self.rooms)
        return Core.of(((unit, size, size - room) for unit, size, room in each if unit in units), self.idle)

    def only_idle_units(self) -> Core:
        if self.rooms == self.sizes:
            return self
        return self.only(
            frozenset(unit for unit, size, room in zip(self.units, self.sizes, self.rooms) if room == size)
        )


class Block:
    """The free cores of one position. A block outlives many placements, so it remembers what is derived from it."""

    def __init__(self, position: Position, cores: Iterable[Core]) -> None:
        self.position = position
        self.cores = [core for core in cores if core.room]
        self.room = sum(core.room for core in self.cores)

    @cached_property
    def units(self) -> frozenset[int]:
        return frozenset(unit for core in self.cores for unit in core.units)

    @cached_property
    def unit_size(self) -> int:
        """The most shares that one of its units holds."""
        return max((size for core in self.cores for size in core.sizes), default=1)

    @cached_property
    def widest_core(self) -> int:
        return max(len(core.units) for core in self.cores)

    @cached_property
    def idle_cores(self) -> Block:
        return self._with(core for core in self.cores if core.idle)

    @cached_property
    def first_room(self) -> int:
        """The room on one unit of each core."""
        return sum(core.rooms[0] for core in self.cores)

    @cached_property
    def idle_units(self) -> Block:
        return self if self.unit_size == 1 else self._with(map(Core.only_idle_units, self.cores))

    def only(self, units: frozenset[int]) -> Block:
        if self.units <= units:
            return self
        return self._with(core.only(units) for core in self.cores if not units.isdisjoint(core.units))

    def _with(self, cores: Iterable[Core]) -> Block:
        return Block(self.position, cores)


class Part(Protocol):
    """Some room at one position."""

    @property
    def position(self) -> Position: ...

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
