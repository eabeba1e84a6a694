"""Reads the values in a job's ad, however they are spelled."""

from __future__ import annotations

from math import ceil
from typing import Any, overload

Ad = dict[str, Any]
"""An Ad maps attribute names in lower case to their values. An undefined attribute is missing, or None."""

IDLE, REMOVED, COMPLETED = 1, 3, 4
ON_A_NODE = (2, 6, 7)  # the values of JobStatus for running, sending output and suspended
ON_THE_ACCESS_POINT = (7, 12)  # the scheduler and local universes
LAST_DATE = 1e11  # A larger date is not in seconds, but in milliseconds or a finer unit.
_LARGEST = 2.0**63


@overload
def number(ad: Ad, name: str, otherwise: float = 0) -> float: ...
@overload
def number(ad: Ad, name: str, otherwise: None) -> float | None: ...
def number(ad: Ad, name: str, otherwise: float | None = 0) -> float | None:
    """Returns an attribute as a number from 0 up, or `otherwise` if it is not such a number.

    The number may be in quotes. An expression cannot be evaluated here, and counts as missing.
    """
    if name not in ad:
        return otherwise
    try:
        value = float(ad[name])
    except (ValueError, TypeError, OverflowError):
        return otherwise
    return value if 0.0 <= value < _LARGEST else otherwise


def date(ad: Ad, name: str) -> float:
    """Returns an attribute as seconds since 1970, or 0 if it is missing."""
    seconds = ad.get(name, 0)
    if type(seconds) is int and 0 <= seconds <= LAST_DATE:  # This shortcut fits nearly every date, and saves a call.
        return seconds
    seconds = number(ad, name)
    while seconds > LAST_DATE:
        seconds /= 1000
    return seconds


def text(ad: Ad, name: str) -> str:
    """Returns an attribute as a string, or "" if it is missing or undefined."""
    value = ad.get(name)
    return "" if value is None or value == "undefined" else str(value)


def is_true(ad: Ad, name: str) -> bool:
    return ad.get(name) in (True, "true", "True", "TRUE", "1")


def host(ad: Ad) -> str:
    """Returns the name of the machine on which the job runs or last ran, in lower case."""
    return (text(ad, "remotehost") or text(ad, "lastremotehost")).rpartition("@")[2].lower()


def cpus(ad: Ad) -> int:
    """Returns the number of CPUs in the job's slot, which may exceed its request, or else the request."""
    return ceil(number(ad, "cpusprovisioned") or number(ad, "requestcpus"))


def start(ad: Ad) -> float:
    """Returns the date on which the job's last run started, or 0 if the job never ran."""
    return date(ad, "jobcurrentstartdate") or date(ad, "jobstartdate")


def end(ad: Ad, start: float) -> float:
    """Returns the date on which the run that began at `start` ended, or 0 if the ad shows no end.

    That is CompletionDate, unless it is missing or lies before `start`. Then the ad's other dates and durations each
    suggest an end. The earliest counts, since a job may have left the node long before it left the queue.
    """
    if (completion := date(ad, "completiondate")) >= start:
        return completion
    dates = (date(ad, name) for name in ("lastvacatetime", "enteredcurrentstatus"))
    durations = (number(ad, name) for name in ("lastremotewallclocktime", "remotewallclocktime"))
    candidates = () if number(ad, "jobstatus") in ON_A_NODE else (*dates, *(start + seconds for seconds in durations))
    return min((time for time in candidates if time > start), default=0)


def cpu_seconds(ad: Ad) -> float | None:
    """Returns the CPU time of the job's last run, or None if the ad lacks it. A time of 0 is a real measurement."""
    user = number(ad, "remoteusercpu", None)
    return None if user is None else user + number(ad, "remotesyscpu")


class SeenJobs:
    """SeenJobs recognizes an ad that has been read before. It keeps only hashes, which take a third of the memory."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()

    def repeats(self, ad: Ad, start: float = 0) -> bool:
        """Records the job and its start, and returns whether they had been recorded already.

        An ad without GlobalJobId never counts as a repeat.
        """
        if not (job := text(ad, "globaljobid")):
            return False
        count = len(self._hashes)
        self._hashes.add(hash((job, start)))
        return len(self._hashes) == count
