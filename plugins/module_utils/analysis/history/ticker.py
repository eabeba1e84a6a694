"""Shows a progress counter on a terminal while a long history is processed."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

EVERY = 2000  # The counter is redrawn after this many items.
CLEAR = "\r\x1b[K"  # This escape sequence erases the terminal's current line.

Item = TypeVar("Item")


def counting(items: Iterable[Item], what: str = "jobs read") -> Iterator[Item]:
    """Yields the items unchanged, and shows their running count if standard error is a terminal."""
    return _with_progress(items, what) if sys.stderr.isatty() else iter(items)


def _with_progress(items: Iterable[Item], what: str) -> Iterator[Item]:
    count = 0
    try:
        for count, item in enumerate(items, 1):
            if not count % EVERY:
                print(f"{CLEAR}{count:,} {what}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        if count >= EVERY:
            print(CLEAR, end="", file=sys.stderr, flush=True)
