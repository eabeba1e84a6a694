"""Chooses a job's cores and units, once its NUMA nodes, sockets and caches are settled.

A unit is the hardware thread or core that a job can get, and a share is one slot CPU on a unit.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from .free import Core


class Take(NamedTuple):
    """A take is a number of shares on one unit, which are offered to a job or chosen for it."""

    core: Core
    unit: int
    shares: int


class Cost(NamedTuple):
    """A cost rates a choice of cores. The fields are compared in this order, and lower is better."""

    misplaced: int  # shares on cores that the job should avoid; see `_is_misplaced`
    units: int
    cores: int


def fill(cores: Sequence[Core], shares: int, pack: bool) -> list[Take]:
    """Chooses the shares from these cores: idle cores first, and then the units with the most free shares.

    The last core is then exchanged for the core that fits the rest of the job most tightly. With `pack`, the job would
    rather join another job on its core than break into an idle core.
    """
    takes = take_first(_best_first(cores), shares)
    last = takes[-1].core
    head = [take for take in takes if take.core is not last]
    tail = [take for take in takes if take.core is last]
    used = {take.core for take in head}
    # Cores that are equally idle and equally free are interchangeable, so only the first of them is compared.
    distinct_cores = {(core.idle, core.free_by_unit): core for core in reversed(cores) if core not in used}
    rest, width = sum(take.shares for take in tail), len(tail)
    # Each candidate is `width` units of one core, from index `start` on, that together hold the rest of the job.
    *_, start, core = min(
        (
            _is_misplaced(core, pack),
            sum(core.free_by_unit[start : start + width]),
            core.free_shares,
            not core.idle,
            start,
            core,
        )
        for core in distinct_cores.values()
        for start in range(len(core.units) - width + 1)
        if sum(core.free_by_unit[start : start + width]) >= rest
    )
    return head + take_first(_offers(core, start), rest)


def cost(takes: Sequence[Take], pack: bool) -> Cost:
    """Returns the cost of this choice of cores. `pack` has the same meaning as in `fill`."""
    misplaced = sum(take.shares for take in takes if _is_misplaced(take.core, pack))
    return Cost(misplaced, len(takes), len({take.core for take in takes}))


def _is_misplaced(core: Core, pack: bool) -> bool:
    """Returns whether the job should avoid the core.

    With `pack`, it avoids an idle core that has several units. Otherwise it avoids a core that another job is on.
    """
    return (core.idle and len(core.units) > 1) if pack else not core.idle


def _offers(core: Core, start: int = 0) -> Iterator[Take]:
    """Yields the free shares of each unit of the core, beginning with the unit at index `start`."""
    return (Take(core, unit, free) for unit, free in zip(core.units[start:], core.free_by_unit[start:]))


def _best_first(cores: Sequence[Core]) -> Iterator[Take]:
    """Yields the free shares of each unit, in the order in which a job should take them.

    Idle cores come first, beginning with the core that has the most free shares. The units of the other cores follow,
    beginning with the unit that has the most.
    """
    most_free = sorted(cores, key=attrgetter("free_shares"), reverse=True)
    yield from (offer for core in most_free if core.idle for offer in _offers(core))
    shared = (offer for core in most_free if not core.idle for offer in _offers(core))
    yield from sorted(shared, key=attrgetter("shares"), reverse=True)


def take_first(offers: Iterator[Take], shares: int) -> list[Take]:
    """Returns the first offers that together hold the shares. The last offer is cut down to what is still needed."""
    takes = []
    while shares:
        core, unit, free = next(offers)
        takes.append(Take(core, unit, min(free, shares)))
        shares -= takes[-1].shares
    return takes
