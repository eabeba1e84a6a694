"""These immutable values describe the free shares of a machine.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit. A position is one
combination of a NUMA node, a socket, a kind of core and an L3 cache; see layout.py.

A block has the free cores at one position, and a region is a list of blocks. The rules in rules.py narrow a region down
until a job's CPUs are left.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from .layout import Position


class Core(NamedTuple):
    """Describes the units of one core that have free shares, beginning with the unit that has the most."""

    units: tuple[int, ...]
    free_by_unit: tuple[int, ...]  # free shares, in the order of `units`
    free_shares: int
    idle: bool  # No job is on any thread of the core.
    sizes: tuple[int, ...]  # shares that each unit holds when no job is on it

    @classmethod
    def of(cls, size_and_load_by_unit: Iterable[tuple[int, int, int]], idle: bool) -> Core:
        """Builds a core from each of its units, with the shares that it holds and the shares that are booked on it.

        Full units are left out. The free shares are negated for sorting, so that the freest unit comes first.
        """
        free = sorted((load - size, unit, size) for unit, size, load in size_and_load_by_unit if size > load)
        counts = tuple(-negated for negated, _, _ in free)
        return cls(tuple(unit for _, unit, _ in free), counts, sum(counts), idle, tuple(size for _, _, size in free))

    def only(self, units: frozenset[int]) -> Core:
        """Returns this core restricted to the given units."""
        if units.issuperset(self.units):
            return self
        each = zip(self.units, self.sizes, self.free_by_unit)
        return Core.of(((unit, size, size - free) for unit, size, free in each if unit in units), self.idle)

    def only_idle_units(self) -> Core:
        """Returns this core restricted to the units that no job is on."""
        if self.free_by_unit == self.sizes:
            return self
        return self.only(
            frozenset(unit for unit, size, free in zip(self.units, self.sizes, self.free_by_unit) if free == size)
        )


class Block:
    """A block has the cores with free shares at one position.

    A block outlives many placements, so it caches the values that are derived from it.
    """

    def __init__(self, position: Position, cores: Iterable[Core]) -> None:
        self.position = position
        self.cores = [core for core in cores if core.free_shares]
        self.free_shares = sum(core.free_shares for core in self.cores)

    @cached_property
    def units(self) -> frozenset[int]:
        return frozenset(unit for core in self.cores for unit in core.units)

    @cached_property
    def unit_size(self) -> int:
        """Returns the largest number of shares that any unit of the block holds."""
        return max((size for core in self.cores for size in core.sizes), default=1)

    @cached_property
    def max_free_units_per_core(self) -> int:
        """Returns how many units have free shares, on the core that has the most such units."""
        return max(len(core.units) for core in self.cores)

    @cached_property
    def idle_cores(self) -> Block:
        """Returns this block restricted to the cores that no job is on."""
        return self._with(core for core in self.cores if core.idle)

    @cached_property
    def free_one_per_core(self) -> int:
        """Returns the number of shares that a job can get here if it takes only one unit of each core."""
        return sum(core.free_by_unit[0] for core in self.cores)

    @cached_property
    def idle_units(self) -> Block:
        """Returns this block restricted to the units that no job is on."""
        return self if self.unit_size == 1 else self._with(map(Core.only_idle_units, self.cores))

    def only(self, units: frozenset[int]) -> Block:
        """Returns this block restricted to the given units."""
        if self.units <= units:
            return self
        return self._with(core.only(units) for core in self.cores if not units.isdisjoint(core.units))

    def _with(self, cores: Iterable[Core]) -> Block:
        """Returns a block of the given cores at the same position."""
        return Block(self.position, cores)


class Part(Protocol):
    """A part is anything that offers free shares at one position: a `Block`, or a `Lot` of make_room/targets.py."""

    @property
    def position(self) -> Position: ...

    @property
    def free_shares(self) -> int: ...


Region = Sequence[Block]


def count_free(region: Sequence[Part]) -> int:
    """Returns the number of free shares in the region."""
    return sum([block.free_shares for block in region])


def with_free_shares(blocks: Iterable[Block]) -> Region:
    """Returns the blocks that have at least one free share."""
    return [block for block in blocks if block.free_shares]


def only(region: Region, units: frozenset[int]) -> Region:
    """Returns the region restricted to the given units."""
    return with_free_shares(block.only(units) for block in region if not units.isdisjoint(block.units))


def every_share(region: Region) -> list[int]:
    """Returns all free shares of the region, as a list that names each unit once for each of its free shares."""
    cores = (core for block in region for core in block.cores)
    return [unit for core in cores for unit, free in zip(core.units, core.free_by_unit) for _ in range(free)]
