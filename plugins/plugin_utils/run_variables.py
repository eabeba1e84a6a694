"""Checks the variables that steer a run, and those of the role defrag, before anything changes."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from . import failures

DEFRAG_MINIMUMS = {
    "defrag_machines_per_hour": 0,
    "defrag_max_draining": 0,
    "defrag_max_whole_machines": 0,
    "defrag_interval": 1,
    "defrag_hold": 0,
}
DEFRAG_MAXIMUM = 1_000_000


def check(value_of: Callable[[str], object]) -> None:
    """Raises ValueError for the first bad value. `value_of` gives None for a variable that is not set."""
    failures.allowed(value_of(failures.VARIABLE), nodes=1)
    if (batch := value_of("corepin_batch")) is not None:
        sizes = batch if isinstance(batch, list) else [batch]
        if not all(re.fullmatch(r"[0-9]{1,6}|(100|[0-9]?[0-9])%", str(size)) for size in sizes):
            raise ValueError(f"corepin_batch = {batch}: write counts from 0 to 999999, or shares from 0% to 100%.")
    for name, minimum in DEFRAG_MINIMUMS.items():
        if (value := value_of(name)) is not None and not _is_between(minimum, value, DEFRAG_MAXIMUM):
            raise ValueError(f"{name} = {value}: write a number from {minimum} to {DEFRAG_MAXIMUM}.")


def _is_between(minimum: int, value: object, maximum: int) -> bool:
    """Returns whether `value` reads as a number from `minimum` to `maximum`."""
    with suppress(ValueError):
        return minimum <= float(str(value)) <= maximum
    return False
