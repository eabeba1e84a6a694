"""Describes what a site has configured by itself, as far as a plan must respect it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..topology.model import Cpus


@dataclass(frozen=True)
class SlotType:
    """A SlotType stands for SLOT_TYPE_<N> and its related knobs. Type 0 means that the site defines no types."""

    number: int
    count: int
    resources: str = ""
    partitionable: bool = False
    backfill: bool = False  # A backfill slot draws on a second copy of the machine's resources.


@dataclass(frozen=True)
class Gpus:
    """A Gpus object describes the GPUs that HTCondor offers on a node."""

    ids: tuple[str, ...] = ()  # A GPU that jobs may share stands here several times.
    addresses: Mapping[str, str] = field(default_factory=dict)  # the known PCI addresses, by GPU id
    # A slot can ask for a GPU only by its UUID. The UUIDs are in the discovery's order, and there are none here unless
    # each GPU has its own.
    uuids: Mapping[str, str] = field(default_factory=dict)
    detected: str = ""  # the value of DetectedGPUs in the discovery's output
    offline: str = ""  # the value of OFFLINE_MACHINE_RESOURCE_GPUs


@dataclass(frozen=True)
class Site:
    """A Site holds what a node's configuration says without our file. The defaults describe a stock HTCondor."""

    num_cpus: int | None = None  # This is None unless the site has set NUM_CPUS or switched COUNT_HYPERTHREAD_CPUS off.
    detected_cpus: int | None = None
    count_hyperthreads: bool = True
    own_slot_types: tuple[SlotType, ...] = ()  # the slot types under the site's own NUM_CPUS
    # These are the site's slot types under the planned NUM_CPUS, to which their counts and sizes may refer.
    slot_types: tuple[SlotType, ...] = (SlotType(0, 1, partitionable=True),)
    # the SLOT<N>_CPU_AFFINITY lists that HTCondor enforces, by slot id
    cpu_lists: Mapping[int, Cpus] = field(default_factory=dict)
    memory_mb: int | None = None  # the memory that the slots share under the planned NUM_CPUS
    slots_share_a_disk: bool = True
    hard_memory_limit: bool = False
    spellings: tuple[str, ...] = ()  # the site's knobs that hide a plain one, such as STARTD.START
    delayed_chirp: bool = True
    chroots: bool = False
    polices_usage: bool = False  # The site's policy names CpusUsage, as Hold_If_Cpus_Exceeded does.
    runs_numad: bool = False
    why_no_cpusets: str = ""
    gpus: Gpus = Gpus()
