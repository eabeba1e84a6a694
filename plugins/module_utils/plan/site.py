"""What a site has configured by itself, as far as a plan must respect it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class SlotType:
    number: int
    count: int
    resources: str = ""
    partitionable: bool = False
    backfill: bool = False  # draws on a second copy of the machine's resources


@dataclass(frozen=True)
class Site:
    """The defaults describe a stock HTCondor."""

    num_cpus: int | None = None  # where the site set NUM_CPUS or switched COUNT_HYPERTHREAD_CPUS off
    detected_cpus: int | None = None
    count_hyperthreads: bool = True
    # As they would be under the planned NUM_CPUS, since their counts and sizes may refer to it.
    slot_types: tuple[SlotType, ...] = (SlotType(0, 1, partitionable=True),)
    hard_memory_limit: bool = False
    spellings: tuple[str, ...] = ()  # its per-daemon and per-slot forms of the knobs that we extend
    delayed_chirp: bool = True
    chroots: bool = False
    why_no_cpusets: str = ""
