"""Defines the slot types of our own layouts, and works out the slots that any slot types give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..placement.allocator import CpuAllocator
from ..placement.request import Request
from ..topology.model import Cpus, Topology
from .capacity import Capacity
from .errors import PlanError
from .site import Site, SlotType
from .slot_types import cpus_of_slots, lacks_more_than_rounding

DEFAULT_MAX_SLOT_TYPES = 10


@dataclass(frozen=True)
class Slot:
    """A Slot is a static or partitionable slot. Its id is its position in the node's list, counted from 1."""

    cpus: int
    partitionable: bool
    backfill: bool = False
    whole_machine: bool = False
    overlaps_all: bool = False  # This marks a slot of the site's own that spans the whole machine.
    domain: Cpus | None = None  # the CPUs of the slot's NUMA node, socket, kind of cores or site's CPU list
    gpus: tuple[str, ...] | None = None  # This is None unless we assign the GPUs to the slots.


def domains(layout: str, topology: Topology, capacity: Capacity) -> list[Cpus]:
    """Returns the CPUs to which each slot of this layout is bound, in the order of the slots.

    The layouts per_numa and per_socket have a set for each NUMA node or socket with ordinary CPUs. Shared cores come
    last, as a set of their own. Other layouts have one set of all ordinary CPUs if there are shared cores, and
    otherwise no sets.
    """
    rest = [capacity.ordinary] if capacity.shared else []
    groups = {"per_numa": topology.numa_domains, "per_socket": topology.sockets}.get(layout, rest)
    return list(filter(None, [*(group & capacity.ordinary for group in groups), capacity.shared]))


def types_for(layout: str, topology: Topology, capacity: Capacity) -> list[SlotType]:
    """Returns the slot types of one of our layouts: partitionable, static, per_numa or per_socket."""
    if layout == "partitionable":
        return [SlotType(1, 1, "100%", partitionable=True)]
    if layout == "static":
        return [SlotType(1, capacity.num_cpus, "cpus=1")]
    units = capacity.units(topology)
    odd = capacity.irregular_unit_sizes(topology)
    sizes = [
        sum(odd.get(min(unit), capacity.shares_per_unit) for unit in units if unit <= domain)
        for domain in domains(layout, topology, capacity)
    ]
    shares = _apportion(capacity.num_cpus, sizes)
    if 0 in shares:
        raise PlanError("slots", layout, f"{capacity.num_cpus} slot CPUs are too few for {len(sizes)} slots")
    return [
        SlotType(number, 1, f"cpus={share}, memory={share}/{capacity.num_cpus}", partitionable=True)
        for number, share in enumerate(shares, 1)
    ]


def knobs(types: Sequence[SlotType], replaced: Sequence[SlotType]) -> dict[str, str | int]:
    """Returns the settings that define the slot types `types`, and switch off the site's `replaced` ones."""
    settings: dict[str, str | int] = {f"NUM_SLOTS_TYPE_{old.number}": 0 for old in replaced if old.number}
    for new in types:
        settings[f"SLOT_TYPE_{new.number}"] = new.resources
        settings[f"SLOT_TYPE_{new.number}_PARTITIONABLE"] = new.partitionable
        settings[f"SLOT_TYPE_{new.number}_BACKFILL"] = new.backfill
        settings[f"NUM_SLOTS_TYPE_{new.number}"] = new.count
    highest = max((each.number for each in types), default=0)
    if highest >= DEFAULT_MAX_SLOT_TYPES:
        settings["MAX_SLOT_TYPES"] = highest + 1
    return settings


def built_from(types: Sequence[SlotType], num_cpus: int) -> list[Slot]:
    """Returns the slots that a startd with `num_cpus` slot CPUs makes of these slot types."""
    return [Slot(cpus, each.partitionable, each.backfill) for each, cpus in cpus_of_slots(types, num_cpus)]


def require_all_offered(built: Sequence[Slot], site: Site, num_cpus: int) -> None:
    """Raises PlanError if the plan increases NUM_CPUS, and the site's slots would not grow in proportion.

    Slots of a fixed size do not grow with NUM_CPUS, so their jobs would crowd onto a part of the machine.
    """
    before = site.num_cpus or site.detected_cpus
    if not before or num_cpus <= before:
        return
    then, now = (
        [slot.cpus for slot in slots if not slot.backfill] for slots in (built_from(site.own_slot_types, before), built)
    )
    if lacks_more_than_rounding(now, sum(then) * num_cpus // before):
        cause = f"the site's slot types have fixed sizes, and would offer only {sum(now)} of the {num_cpus} slot CPUs"
        raise PlanError("slots", "keep", f"{cause}; write their CPUs as shares such as 50%, or choose another layout")


def cpu_lists(slots: Sequence[Slot], topology: Topology, capacity: Capacity) -> list[Cpus]:
    """Returns the CPUs of each slot for affinity static.

    A slot that has a `domain` gets all of it. Any other gets what the service would give a job of its size, and the
    largest slots choose first. Backfill slots are placed on a second copy of the machine, so their CPUs overlap those
    of the other slots.
    """
    allocators = {
        backfill: CpuAllocator(topology, capacity.cpus, capacity.shares_per_unit, capacity.whole_cores)
        for backfill in (False, True)
    }
    lists = {}
    for index, slot in sorted(enumerate(slots), key=lambda pair: -pair[1].cpus):
        allocator = allocators[slot.backfill]
        shares = allocator.place(Request(slot.cpus, within=slot.domain))
        allocator.hold(index, shares)
        lists[index] = slot.domain or allocator.cpus_of(shares)
    return [lists[index] for index in range(len(slots))]


def _apportion(total: int, weights: Sequence[int]) -> list[int]:
    """Divides `total` into whole parts in proportion to the weights. The first parts take the remainder."""
    shares = [total * weight // sum(weights) for weight in weights]
    left = total - sum(shares)
    return [share + 1 if index < left else share for index, share in enumerate(shares)]
