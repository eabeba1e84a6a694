"""Checks the variables that steer a run, and those of the role defrag, before anything changes."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress

from . import failures

DEFRAG_RATE = "defrag_machines_per_hour"  # Only this variable may be a fraction.
DEFRAG_MINIMUMS = {
    DEFRAG_RATE: 0,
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
        value, is_whole = value_of(name), name != DEFRAG_RATE
        if value is not None and not _is_number(value, minimum, DEFRAG_MAXIMUM, is_whole):
            kind = "a whole number" if is_whole else "a number"
            raise ValueError(f"{name} = {value}: write {kind} from {minimum} to {DEFRAG_MAXIMUM}.")


def _is_number(value: object, minimum: int, maximum: int, is_whole: bool) -> bool:
    """Returns whether `value` reads as a number from `minimum` to `maximum`, and as a whole one if it must be."""
    with suppress(ValueError):
        number = float(str(value))
        return minimum <= number <= maximum and (number.is_integer() or not is_whole)
    return False
