"""How far a job is spread over the machine."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from .layout import Layout, Position


class Span(NamedTuple):
    """How many domains of each level, in the order of weight. Lower is better."""

    nodes: int
    sockets: int
    kinds: int
    l3s: int
    cores: int

    @classmethod
    def over(cls, positions: Iterable[Position], cores: int) -> Span:
        nodes, sockets, kinds, l3s = (len(set(level)) for level in zip(*positions))
        return cls(nodes, sockets, kinds, l3s, cores)

    @classmethod
    def of(cls, layout: Layout, units: Iterable[int]) -> Span:
        distinct = set(units)
        return cls.over({layout.position[unit] for unit in distinct}, len({layout.core[unit] for unit in distinct}))

    def nowhere_wider_than(self, other: Span) -> bool:
        return all(own <= limit for own, limit in zip(self, other))
