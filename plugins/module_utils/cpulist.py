"""Reads and writes CPU lists in the kernel's notation, such as ``0-3,8``."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import groupby

MAX_CPU = 65535

_ITEM = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def parse(value: object) -> frozenset[int]:
    """Returns the CPUs in a number, a text such as ``"0-3, 8"``, or a list of either. Raises ValueError otherwise."""
    cpus: set[int] = set()
    end = 0
    for first, last in sorted(_ranges(value)):  # Each CPU is added once, however many ranges name it.
        cpus.update(range(max(first, end), last + 1))
        end = max(end, last + 1)
    return frozenset(cpus)


def _ranges(value: object) -> list[tuple[int, int]]:
    """Returns the first and the last CPU of each range in `value`."""
    if isinstance(value, (list, tuple, set, frozenset, range)):
        return [each for item in value for each in _ranges(item)]
    if isinstance(value, bool) or not isinstance(value, (int, str)):
        raise ValueError(f"{value!r} is not a CPU list; write one like '0-3,8'")
    ranges = []
    tight = "-".join(part.strip() for part in str(value).split("-"))
    for item in tight.replace(",", " ").split():
        match = _ITEM.fullmatch(item)
        if not match:
            raise ValueError(f"{item!r} is not a CPU number or range; write a list like '0-3,8'")
        first, last = int(match[1]), int(match[2] or match[1])
        if first > last:
            raise ValueError(f"the range {item!r} runs backwards; write '{last}-{first}'")
        if last > MAX_CPU:
            raise ValueError(f"{item!r} is past the highest CPU number, {MAX_CPU}")
        ranges.append((first, last))
    return ranges


def render(cpus: Iterable[int]) -> str:
    """Returns the shortest kernel notation for these CPUs."""
    ranges = []
    # Consecutive CPUs have the same difference between their number and their index.
    for _, run in groupby(enumerate(sorted(set(cpus))), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (cpu for _, cpu in run)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ",".join(ranges)
