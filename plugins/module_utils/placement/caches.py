"""Choose the fewest L3 caches that give each of a job's CPUs a core."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from .layout import Cache
from .promises import fewest_holding


def fewest(rooms: Mapping[Cache, int], shares: int, rank: Callable[[Cache, int], Any]) -> list[Cache]:
    """Return as few caches as hold the shares, or all of them if they are too small.

    Each is the one of lowest `rank(cache, shares that are left)` with which that number of caches still suffices.
    """
    if sum(rooms.values()) <= shares:
        return list(rooms)
    others = sorted(rooms, key=rooms.__getitem__, reverse=True)
    chosen = []
    for more in reversed(range(fewest_holding(rooms.values(), shares))):
        least = shares - sum([rooms[cache] for cache in others[:more]])
        best = min([(rank(cache, shares), cache) for cache in others if rooms[cache] >= least])[1]
        chosen.append(best)
        others.remove(best)
        shares -= rooms[best]
    return chosen
