"""Narrow the free room to as few NUMA nodes, sockets, core kinds or L3 domains as will hold a job."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, combinations, islice
from operator import attrgetter
from typing import Any, TypeVar

from .free import Part, room

P = TypeVar("P", bound=Part)
Level = Callable[[Part], Any]

NODE: Level = attrgetter("position.node")
SOCKET: Level = attrgetter("position.socket")
KIND: Level = attrgetter("position.kind")
L3: Level = attrgetter("position.l3")
CACHE: Level = attrgetter("position.cache")

# How many ways to join several domains are tried at one level. The roomiest come first, so the limit
# never costs a domain at that level; it only leaves fewer choices to the rules of lower weight.
MAX_COMBINATIONS = 32


def split(region: Sequence[P], level: Level) -> dict[int, list[P]]:
    domains: dict[int, list[P]] = {}
    for block in region:
        domains.setdefault(level(block), []).append(block)
    return domains


def roomiest_first(region: Sequence[P], level: Level) -> list[Sequence[P]]:
    return sorted(split(region, level).values(), key=room, reverse=True)


def fewest(regions: Sequence[Sequence[P]], level: Level, shares: int) -> list[Sequence[P]]:
    """The parts of these regions that hold the shares in the fewest domains. Each region must hold them."""
    ranked = [roomiest_first(region, level) for region in regions]
    count = min(bisect_left(list(accumulate(map(room, domains))), shares) + 1 for domains in ranked)
    tries = max(MAX_COMBINATIONS // len(regions), 1)
    return [part for domains in ranked for part in joined(domains, count, shares, tries)]


def joined(domains: Sequence[Sequence[P]], count: int, shares: int, tries: int = MAX_COMBINATIONS) -> Iterator[list[P]]:
    """Ways to hold the shares in `count` of these domains. Every single domain is tried."""
    for chosen in islice(combinations(domains, count), tries if count > 1 else None):
        region = [block for domain in chosen for block in domain]
        if room(region) >= shares:
            yield region
