"""Choose cores and units once the domains are settled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from .free import Core


class Take(NamedTuple):
    core: Core
    unit: int
    shares: int


class Cost(NamedTuple):
    """Compared in this order; lower is better."""

    misplaced: int
    units: int
    cores: int


def fill(cores: Sequence[Core], shares: int, pack: bool) -> list[Take]:
    """Idle cores, then the roomiest units; the last core is the one that fits the rest most tightly.

    With `pack`, the job would rather join another on its core than break into an idle one.
    """
    takes = first(_best_first(cores), shares)
    last = takes[-1].core
    head = [take for take in takes if take.core is not last]
    tail = [take for take in takes if take.core is last]
    used = {take.core for take in head}
    # Cores of one shape are interchangeable, so only the first of each is weighed.
    shapes = {(core.idle, core.rooms): core for core in reversed(cores) if core not in used}
    rest, width = sum(take.shares for take in tail), len(tail)
    *_, start, core = min(
        (_is_misplaced(core, pack), sum(core.rooms[start : start + width]), core.room, not core.idle, start, core)
        for core in shapes.values()
        for start in range(len(core.units) - width + 1)
        if sum(core.rooms[start : start + width]) >= rest
    )
    return head + first(_offers(core, start), rest)


def cost(takes: Sequence[Take], pack: bool) -> Cost:
    misplaced = sum(take.shares for take in takes if _is_misplaced(take.core, pack))
    return Cost(misplaced, len(takes), len({take.core for take in takes}))


def _is_misplaced(core: Core, pack: bool) -> bool:
    return (core.idle and len(core.units) > 1) if pack else not core.idle


def _offers(core: Core, start: int = 0) -> Iterator[Take]:
    return (Take(core, unit, room) for unit, room in zip(core.units[start:], core.rooms[start:]))


def _best_first(cores: Sequence[Core]) -> Iterator[Take]:
    roomiest = sorted(cores, key=attrgetter("room"), reverse=True)
    yield from (offer for core in roomiest if core.idle for offer in _offers(core))
    shared = (offer for core in roomiest if not core.idle for offer in _offers(core))
    yield from sorted(shared, key=attrgetter("shares"), reverse=True)


def first(offers: Iterator[Take], shares: int) -> list[Take]:
    """As much of the offers as holds the shares."""
    takes = []
    while shares:
        core, unit, room = next(offers)
        takes.append(Take(core, unit, min(room, shares)))
        shares -= takes[-1].shares
    return takes
