"""Writes a file with those attributes of the slots that change with the jobs. A cron job of the startd reads it."""

from __future__ import annotations

import time
import zlib
from collections.abc import Mapping

from ... import files
from ...condor import classad
from ..claims.registry import ClaimRegistry
from ..measure import locality
from ..support.reasons import BY_CHOICE

PUSH_SECONDS = 14  # The counts are pushed to the collector at every third poll at most.
COUNTS = ("CpuPinnedJobs", "CpuUnpinnedJobs", "CpuSplitJobs", "CpuFreeInOneNode")


class SlotAttributes:
    """SlotAttributes writes the file, and remembers what it last wrote and last had pushed to the collector."""

    def __init__(self, file: str) -> None:
        self._file, self._written = file, ""
        self._pushed_counts, self._push_due = "", 0.0

    def write(self, registry: ClaimRegistry | None, fault: str) -> None:
        """Writes the attributes if they have changed. Without a registry, the counts are undefined.

        The file's last line is a checksum, whose change makes the startd update the collector at once. It changes with
        the fault. If the policy has `push_counts`, it also changes with the counts, at most once in PUSH_SECONDS.
        """
        readiness = _lines({"CpuPinningReady": not fault, "CorepinFault": fault})
        counted = _lines(counts(registry)) if registry else "".join(f"{name} = undefined\n" for name in COUNTS)
        is_pushing = registry and registry.policy.push_counts and time.monotonic() >= self._push_due
        if is_pushing and counted != self._pushed_counts:
            self._pushed_counts, self._push_due = counted, time.monotonic() + PUSH_SECONDS
        mark = zlib.crc32(f"{readiness}{self._pushed_counts}".encode())
        text = f"{readiness}{counted}- {mark}\n"
        if text != self._written:
            files.write(self._file, text.encode(), public=True)
            self._written = text


def counts(registry: ClaimRegistry) -> dict[str, int]:
    """Returns the value of each attribute in COUNTS. A job that is unpinned by choice is not counted."""
    pinned = [bool(claim.cpus) for claim in registry if claim.cpus or claim.confinement.reason_code not in BY_CHOICE]
    split, free = sum(locality.is_split(registry, claim) for claim in registry), locality.free_in_one_node(registry)
    return dict(zip(COUNTS, (pinned.count(True), pinned.count(False), split, free)))


def _lines(attributes: Mapping[str, str | int]) -> str:
    return "".join(f"{name} = {classad.literal(value)}\n" for name, value in attributes.items())
