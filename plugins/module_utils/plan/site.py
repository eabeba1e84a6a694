"""What a site has configured by itself, as far as a plan must respect it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..topology.model import Cpus


@dataclass(frozen=True)
class SlotType:
    number: int
    count: int
    resources: str = ""
    partitionable: bool = False
    backfill: bool = False  # draws on a second copy of the machine's resources


@dataclass(frozen=True)
class Gpus:
    """Those that HTCondor offers."""

    ids: tuple[str, ...] = ()  # one that jobs may share stands here several times
    addresses: Mapping[str, str] = field(default_factory=dict)  # PCI, where it is known
    # A slot can ask for a GPU only by its UUID. These are in the discovery's order, and empty unless each has its own.
    uuids: Mapping[str, str] = field(default_factory=dict)
    detected: str = ""  # as the discovery lists them
    offline: str = ""  # as the site lists those that are out of use


@dataclass(frozen=True)
class Site:
    """The defaults describe a stock HTCondor."""

    num_cpus: int | None = None  # where the site set NUM_CPUS or switched COUNT_HYPERTHREAD_CPUS off
    detected_cpus: int | None = None
    count_hyperthreads: bool = True
    own_slot_types: tuple[SlotType, ...] = ()  # under its own NUM_CPUS
    # As they would be under the planned NUM_CPUS, since their counts and sizes may refer to it.
    slot_types: tuple[SlotType, ...] = (SlotType(0, 1, partitionable=True),)
    cpu_lists: Mapping[int, Cpus] = field(default_factory=dict)  # by slot id, where HTCondor enforces them
    memory_mb: int | None = None  # for the slots to share, likewise under the planned NUM_CPUS
    slots_share_a_disk: bool = True
    hard_memory_limit: bool = False
    spellings: tuple[str, ...] = ()  # its knobs that hide a plain one, such as STARTD.START
    delayed_chirp: bool = True
    chroots: bool = False
    polices_usage: bool = False  # its policy names CpusUsage, as Hold_If_Cpus_Exceeded does
    runs_numad: bool = False
    why_no_cpusets: str = ""
    gpus: Gpus = Gpus()
