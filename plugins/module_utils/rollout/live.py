"""Reads the slots that the running startd really has. A reconfig never changes them, whatever the files say."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from ..condor import processes, startd
from ..condor.classad import Ad
from ..condor.processes import Process
from ..condor.tools import CondorError
from ..plan.config_file import DIGEST_ATTRIBUTE
from ..plan.slots import Slot

TIMEOUT_SECONDS = 30  # A startd that has just started does not answer at once.
ATTRIBUTES = [
    *("Name", "SlotID", "DynamicSlot", "PartitionableSlot", "BackfillSlot", "TotalSlotCpus", "TotalCpus"),
    *("AssignedGPUs", "CpuAffinityMode", DIGEST_ATTRIBUTE),
]


@dataclass(frozen=True)
class Startd:
    """A Startd describes the running startd, as its own ads show it."""

    process: Process
    num_cpus: int
    slots: list[Slot]
    config_digest: str
    affinity: str

    def differences(self, num_cpus: int, slots: Sequence[Slot], compare_sizes: bool) -> list[str]:
        """Returns phrases that say how the planned slots differ from the running ones, which only a restart changes.

        The number of slot CPUs and of each kind of slot is compared first. If those agree, each slot's size is
        compared, but only with `compare_sizes`. If there is still no difference, each slot's GPUs are compared.
        """
        found = []
        if num_cpus != self.num_cpus:
            found.append(f"slot CPUs {self.num_cpus} -> {num_cpus}")
        if _summary(slots) != _summary(self.slots):
            found.append(f"slots {_summary(self.slots)} -> {_summary(slots)}")
        if compare_sizes and not found and [slot.cpus for slot in slots] != [slot.cpus for slot in self.slots]:
            found.append("the sizes of the slots")
        if not found and any(slot.gpus not in (None, running.gpus) for slot, running in zip(slots, self.slots)):
            found.append("the GPUs of the slots")
        return found


def read(address_file: str, timeout: float = TIMEOUT_SECONDS) -> Startd | None:
    """Returns the running startd, or None if none runs.

    Raises CondorError if a startd runs but has not answered after `timeout` seconds.
    """
    deadline = time.monotonic() + timeout
    while process := processes.find_startd():
        try:
            return from_ads(process, startd.slot_ads(address_file, ATTRIBUTES))
        except CondorError as error:
            if time.monotonic() > deadline:
                raise CondorError(f"The startd runs, but its slots cannot be read: {error}") from None
            time.sleep(0.5)
    return None


def from_ads(process: Process, ads: Sequence[Ad]) -> Startd:
    """Returns the startd that these slot ads describe. Dynamic slots are left out."""
    parents = [ad for ad in ads if ad.integer("SlotID") and not ad.is_true("DynamicSlot")]
    if not parents:
        raise CondorError("it advertises none")
    parents.sort(key=lambda ad: ad.integer("SlotID") or 0)
    return Startd(
        process,
        num_cpus=parents[0].integer("TotalCpus") or 0,
        slots=list(map(_slot, parents)),
        config_digest=parents[0].string(DIGEST_ATTRIBUTE),
        affinity=parents[0].string("CpuAffinityMode"),
    )


def _slot(ad: Ad) -> Slot:
    """Returns the slot that this ad describes."""
    gpus = tuple(sorted(ad.string("AssignedGPUs").replace(",", " ").split()))
    return Slot(
        ad.integer("TotalSlotCpus") or 1, ad.is_true("PartitionableSlot"), ad.is_true("BackfillSlot"), gpus=gpus
    )


def _summary(slots: Sequence[Slot]) -> str:
    """Returns the number of slots of each kind in words, such as "1 partitionable and 4 static"."""
    partitionable = sum(slot.partitionable for slot in slots)
    counts = {"partitionable": partitionable, "static": len(slots) - partitionable}
    return " and ".join(f"{count} {kind}" for kind, count in counts.items() if count)
