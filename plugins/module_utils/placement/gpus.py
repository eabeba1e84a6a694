"""Which of a job's CPUs belong beside which of its GPUs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..topology.model import Cpus
from .layout import Layout
from .request import Request


class GpuPart(NamedTuple):
    """The units beside some of a job's GPUs, and how many of its shares belong there."""

    units: frozenset[int]
    shares: int


def parts(layout: Layout, usable: frozenset[int], request: Request) -> list[GpuPart]:
    """Divide the job's shares among its GPUs in proportion. A part is empty only if the job has too few shares.

    A GPU has no part if it is beside all the usable units, or beside none. A job that asked to be spread, or for
    sockets, has no parts at all, since what it asked for comes first.
    """
    if request.spread or request.max_sockets:
        return []
    beside = (layout.touching(cpus) & usable for cpus in request.gpus)
    counts = Counter(units for units in beside if units and units != usable)
    shares, gpus = request.shares, sum(counts.values())
    found: list[GpuPart] = []
    for units in sorted(counts, key=lambda units: (counts[units], sorted(units))):
        later = len(counts) - len(found) - 1
        part = max(shares * counts[units] // gpus, 1) if shares > later else 0
        found.append(GpuPart(units, part))
        shares, gpus = shares - part, gpus - counts[units]
    return found


def is_beside(cpus: Iterable[int], gpus: Iterable[Cpus]) -> bool:
    """Return whether a job on these CPUs has one beside each of its GPUs, or beside as many as it has CPUs for."""
    own, places = frozenset(cpus), set(filter(None, gpus))
    return sum(not own.isdisjoint(place) for place in places) >= min(len(places), len(own))
