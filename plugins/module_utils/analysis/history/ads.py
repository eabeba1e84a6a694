"""What a job's ad says, however its values are spelled."""

from __future__ import annotations

from math import ceil
from typing import Any, overload

Ad = dict[str, Any]
"""By attribute name in lower case. An undefined attribute is missing, or None."""

IDLE, REMOVED, COMPLETED = 1, 3, 4
ON_A_NODE = (2, 6, 7)  # the values of JobStatus for running, sending output and suspended
ON_THE_ACCESS_POINT = (7, 12)  # the scheduler and local universes
LAST_DATE = 1e11  # in seconds; any later one is in milliseconds, or finer
_LARGEST = 2.0**63


@overload
def number(ad: Ad, name: str, otherwise: float = 0) -> float: ...
@overload
def number(ad: Ad, name: str, otherwise: None) -> float | None: ...
def number(ad: Ad, name: str, otherwise: float | None = 0) -> float | None:
    """A number from 0 up, in quotes or not. An expression cannot be evaluated here, and counts as missing."""
    if name not in ad:
        return otherwise
    try:
        figure = float(ad[name])
    except (ValueError, TypeError, OverflowError):
        return otherwise
    return figure if 0.0 <= figure < _LARGEST else otherwise


def date(ad: Ad, name: str) -> float:
    seconds = ad.get(name, 0)
    if type(seconds) is int and 0 <= seconds <= LAST_DATE:  # nearly every date is, and this saves a call
        return seconds
    seconds = number(ad, name)
    while seconds > LAST_DATE:
        seconds /= 1000
    return seconds


def text(ad: Ad, name: str) -> str:
    value = ad.get(name)
    return "" if value is None or value == "undefined" else str(value)


def is_true(ad: Ad, name: str) -> bool:
    return ad.get(name) in (True, "true", "True", "TRUE", "1")


def host(ad: Ad) -> str:
    return (text(ad, "remotehost") or text(ad, "lastremotehost")).rpartition("@")[2].lower()


def cpus(ad: Ad) -> int:
    """The slot's size, which may exceed the request."""
    return ceil(number(ad, "cpusprovisioned") or number(ad, "requestcpus"))


def start(ad: Ad) -> float:
    """Of its last run, or 0 if it never ran."""
    return date(ad, "jobcurrentstartdate") or date(ad, "jobstartdate")


def end(ad: Ad, start: float) -> float:
    """A job that did not complete may have left the node long before it left the queue, so the first sign counts."""
    if (completion := date(ad, "completiondate")) >= start:
        return completion
    dates = (date(ad, name) for name in ("lastvacatetime", "enteredcurrentstatus"))
    durations = (number(ad, name) for name in ("lastremotewallclocktime", "remotewallclocktime"))
    signs = () if number(ad, "jobstatus") in ON_A_NODE else (*dates, *(start + seconds for seconds in durations))
    return min((time for time in signs if time > start), default=0)


def cpu_seconds(ad: Ad) -> float | None:
    """Of its last run. A time of 0 is known, and a missing one is not."""
    user = number(ad, "remoteusercpu", None)
    return None if user is None else user + number(ad, "remotesyscpu")


class Seen:
    """Tells an ad that two files both hold. It keeps only hashes, which are a third of the size."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()

    def repeats(self, ad: Ad, start: float = 0) -> bool:
        if not (job := text(ad, "globaljobid")):
            return False
        count = len(self._hashes)
        self._hashes.add(hash((job, start)))
        return len(self._hashes) == count
