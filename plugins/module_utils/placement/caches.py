"""Chooses the fewest L3 caches that give each of a job's CPUs a core.

A share is one slot CPU.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .layout import Cache
from .promises import fewest_holding


def fewest(sizes: Mapping[Cache, int], shares: int, rank: Callable[[Cache, int], Any]) -> list[Cache]:
    """Returns as few caches as hold the shares, or all caches if together they are too small.

    `sizes` has the number of shares that each cache can give. The caches are picked one at a time. Each pick is the
    cache with the lowest `rank(cache, shares still needed)` among those that keep the number of caches minimal.
    """
    if sum(sizes.values()) <= shares:
        return list(sizes)
    others = sorted(sizes, key=sizes.__getitem__, reverse=True)
    chosen = []
    for picks_left in reversed(range(fewest_holding(sizes.values(), shares))):
        min_size = shares - sum([sizes[cache] for cache in others[:picks_left]])
        best = min([(rank(cache, shares), cache) for cache in others if sizes[cache] >= min_size])[1]
        chosen.append(best)
        others.remove(best)
        shares -= sizes[best]
    return chosen
