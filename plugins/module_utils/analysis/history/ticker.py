"""A sign of life on a terminal, while a long history is worked through."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

EVERY = 2000
CLEAR = "\r\x1b[K"

Item = TypeVar("Item")


def counting(items: Iterable[Item], what: str = "jobs read") -> Iterator[Item]:
    return _shown(items, what) if sys.stderr.isatty() else iter(items)


def _shown(items: Iterable[Item], what: str) -> Iterator[Item]:
    count = 0
    try:
        for count, item in enumerate(items, 1):
            if not count % EVERY:
                print(f"{CLEAR}{count:,} {what}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if count >= EVERY:
            print(CLEAR, end="", file=sys.stderr, flush=True)
