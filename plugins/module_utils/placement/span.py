"""Measures how far a job is spread over the machine.

A domain is one NUMA node, socket, kind of core, L3 cache or core. A unit is the thread or core that a job can get.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .layout import Layout, Position


class Span(NamedTuple):
    """Counts the domains of each level that a job is on. The weightiest level comes first, and lower is better."""

    nodes: int
    sockets: int
    kinds: int
    l3s: int
    cores: int

    @classmethod
    def over(cls, positions: Iterable[Position], cores: int) -> Span:
        """Returns the span of a job that is at these positions, on that many cores."""
        nodes, sockets, kinds, l3s = (len(set(level)) for level in zip(*positions))
        return cls(nodes, sockets, kinds, l3s, cores)

    @classmethod
    def of(cls, layout: Layout, units: Iterable[int]) -> Span:
        """Returns the span of a job on these units."""
        distinct = set(units)
        return cls.over({layout.position[unit] for unit in distinct}, len({layout.core[unit] for unit in distinct}))

    def nowhere_wider_than(self, other: Span) -> bool:
        """Returns whether this span has no more domains than the other at every level."""
        return all(own <= limit for own, limit in zip(self, other))
