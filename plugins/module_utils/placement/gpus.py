"""Decides how many of a job's CPUs belong beside each of its GPUs.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ..topology.model import Cpus
from .layout import Layout
from .request import Request


class GpuPart(NamedTuple):
    """A part names the units that are local to some of a job's GPUs, and how many of its shares belong there."""

    units: frozenset[int]
    shares: int


def parts(layout: Layout, usable: frozenset[int], request: Request) -> list[GpuPart]:
    """Divides the job's shares evenly among its GPUs, and returns a part for each group of GPUs.

    GPUs form a group if they have the same local units. A part gets no shares only if the job has too few to go round.
    A GPU is ignored if all usable units are local to it, or none are. The list is empty for a job that asked to be
    spread, or for sockets, since its explicit request comes first.
    """
    if request.spread or request.max_sockets:
        return []
    beside = (layout.touching(cpus) & usable for cpus in request.gpus)
    counts = Counter(units for units in beside if units and units != usable)
    shares, gpus = request.shares, sum(counts.values())
    found: list[GpuPart] = []
    for units in sorted(counts, key=lambda units: (counts[units], sorted(units))):
        parts_after = len(counts) - len(found) - 1
        part = max(shares * counts[units] // gpus, 1) if shares > parts_after else 0
        found.append(GpuPart(units, part))
        shares, gpus = shares - part, gpus - counts[units]
    return found


def is_beside(cpus: Iterable[int], gpus: Iterable[Cpus]) -> bool:
    """Returns whether each GPU has a local CPU among `cpus`.

    `gpus` has the local CPUs of each GPU, and GPUs with the same local CPUs count as one. A job with fewer CPUs than
    GPUs need only be local to as many GPUs as it has CPUs. For example, a job with one CPU and two GPUs passes if that
    CPU is local to either GPU.
    """
    own, local_sets = frozenset(cpus), set(filter(None, gpus))
    return sum(not own.isdisjoint(local) for local in local_sets) >= min(len(local_sets), len(own))
