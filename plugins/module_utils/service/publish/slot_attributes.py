"""The slots' attributes that change with the jobs. A cron job of the startd's follows the file that has them."""

from __future__ import annotations

import time
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from ... import files
from ...condor import classad
from ...condor.processes import Process
from ..claims.registry import ClaimRegistry
from ..measure import locality
from ..reasons import BY_CHOICE

PUSH_SECONDS = 14  # between two pushes of the counts: every third look
MAX_HOLDS = 32  # in one ad, whose lines have a limit; the others follow as these jobs go
COUNTS = ("CpuPinnedJobs", "CpuUnpinnedJobs", "CpuSplitJobs", "CpuFreeInOneNode")


class Hold(NamedTuple):
    """A job whose program cannot be run."""

    slot: str
    job: str
    time: int
    reason: str
    error_number: int


class SlotAttributes:
    def __init__(self, file: str) -> None:
        self._file, self._written = file, ""
        self._holds: dict[Process, Hold] = {}  # by starter
        self._pushed_counts, self._push_due = "", 0.0
        self._holds_asked = 0

    def hold(self, starter: Process, hold: Hold) -> None:
        if all(known.pid != starter.pid for known in self._holds):
            self._holds[starter] = hold
            self._holds_asked += 1

    def write(self, registry: ClaimRegistry | None, fault: str) -> None:
        """The ad's last line changes when the startd should act on it at once, and tell the collector."""
        self._holds = {starter: hold for starter, hold in self._holds.items() if starter.alive}
        readiness = _lines({"CpuPinningReady": not fault, "CorepinFault": fault})
        counted = _lines(counts(registry)) if registry else "".join(f"{name} = undefined\n" for name in COUNTS)
        is_pushing = registry and registry.policy.push_counts and time.monotonic() >= self._push_due
        if is_pushing and counted != self._pushed_counts:
            self._pushed_counts, self._push_due = counted, time.monotonic() + PUSH_SECONDS
        mark = zlib.crc32(f"{readiness}{self._pushed_counts}{self._holds_asked}".encode())
        text = f"{readiness}{counted}{self._hold_lines()}- {mark}\n"
        if text != self._written:
            files.write(self._file, text.encode(), public=True)
            self._written = text

    def _hold_lines(self) -> str:
        """Returns the attributes that make the startd hold the jobs whose programs cannot be run.

        Every slot gets the same expressions. They have a value only in the slot of such a job, and only for its present
        run.
        """
        choice = "undefined"
        for hold in list(self._holds.values())[:MAX_HOLDS]:
            slot, job, reason = map(classad.literal, (hold.slot, hold.job, hold.reason))
            is_it = f"splitSlotName(Name)[0] == {slot} && JobId == {job} && JobStart <= {hold.time}"
            choice = f"ifThenElse(({is_it}) =?= true, {{{reason}, {hold.error_number}}}, {choice})"
        return f"CorepinHold = {choice}\nCorepinCannotRun = CorepinHold[0]\nCorepinCannotRunErrno = CorepinHold[1]\n"


def counts(registry: ClaimRegistry) -> dict[str, int]:
    pinned = [bool(claim.cpus) for claim in registry if claim.cpus or claim.reason_code not in BY_CHOICE]
    split, free = sum(locality.is_split(registry, claim) for claim in registry), locality.free_in_one_node(registry)
    return dict(zip(COUNTS, (pinned.count(True), pinned.count(False), split, free)))


def _lines(attributes: Mapping[str, str | int]) -> str:
    return "".join(f"{name} = {classad.literal(value)}\n" for name, value in attributes.items())
