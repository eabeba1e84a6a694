"""Narrows a region to as few domains as will hold a job.

A domain is a NUMA node, a socket, a kind of core or an L3 cache. A level, such as `NODE`, is a function that returns
the domain to which a block belongs.

A share is one slot CPU. A region is a list of blocks, each with the free cores of one place in the machine; see
free.py.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, combinations, islice
from operator import attrgetter
from typing import Any, TypeVar

from .free import Part, count_free

P = TypeVar("P", bound=Part)
Level = Callable[[Part], Any]

NODE: Level = attrgetter("position.node")
SOCKET: Level = attrgetter("position.socket")
KIND: Level = attrgetter("position.kind")
L3: Level = attrgetter("position.l3")
CACHE: Level = attrgetter("position.cache")

# At most this many combinations of domains are tried at one level. The domains with the most free shares come first,
# so the limit never costs a job an extra domain at that level. It only leaves fewer choices for the later levels.
MAX_COMBINATIONS = 32


def split(region: Sequence[P], level: Level) -> dict[int, list[P]]:
    """Returns the blocks of the region, grouped by their domain at this level."""
    domains: dict[int, list[P]] = {}
    for block in region:
        domains.setdefault(level(block), []).append(block)
    return domains


def most_free_first(region: Sequence[P], level: Level) -> list[Sequence[P]]:
    """Returns the region's domains at this level, beginning with the domain that has the most free shares."""
    return sorted(split(region, level).values(), key=count_free, reverse=True)


def fewest(regions: Sequence[Sequence[P]], level: Level, shares: int) -> list[Sequence[P]]:
    """Returns the parts of these regions that hold the shares in the fewest domains of this level.

    For example, a region has three NUMA nodes with 6, 4 and 3 free shares, and the job needs 8. The result is then two
    regions: the nodes with 6 and 4, and those with 6 and 3. Each of the given regions must have enough free shares.
    """
    ranked = [most_free_first(region, level) for region in regions]
    count = min(bisect_left(list(accumulate(map(count_free, domains))), shares) + 1 for domains in ranked)
    tries = max(MAX_COMBINATIONS // len(regions), 1)
    return [part for domains in ranked for part in joined(domains, count, shares, tries)]


def joined(domains: Sequence[Sequence[P]], count: int, shares: int, tries: int = MAX_COMBINATIONS) -> Iterator[list[P]]:
    """Yields each combination of `count` domains that holds the shares, as one region.

    Only the first `tries` combinations are examined, except that all domains are examined if `count` is 1.
    """
    for chosen in islice(combinations(domains, count), tries if count > 1 else None):
        region = [block for domain in chosen for block in domain]
        if count_free(region) >= shares:
            yield region
