"""Chooses a node's slots: the site's or ours, with a further slot for whole-machine jobs or for shared cores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from ..topology.model import Topology
from . import gpu_slots, shared_slot, slot_types, slots, whole_machine
from .capacity import Capacity, spans_the_machine
from .options import Options
from .site import Site, SlotType
from .slots import Slot


class SlotLayout(NamedTuple):
    """A SlotLayout holds the slots that a node will have, and the configuration that gives them."""

    slots: list[Slot]
    types: list[SlotType]
    knobs: dict[str, str | int]  # the settings that define the slots
    policy: dict[str, str | int]  # the expressions that keep each kind of job to its slots
    gpu_guard: str = ""


def choose(topology: Topology, options: Options, site: Site, capacity: Capacity) -> SlotLayout:
    """Returns the slot layout that the options ask for, and raises PlanError if it does not fit the node."""
    kept = site.slot_types if options.slots == "keep" and not capacity.shared else ()
    policy: dict[str, str | int] = {}
    if capacity.shared:
        types = shared_slot.slot_types(topology, options, site, capacity)
        policy = shared_slot.POLICY | shared_slot.inherited_policy(types, site)
    else:
        types = list(kept) or slots.types_for(options.slots, topology, capacity)
    if (whole_mode := whole_machine.mode(options, types)) != "off":
        types, policy = whole_machine.with_whole_machine_slot(types), whole_machine.policy(whole_mode)

    built = slots.built_from(types, capacity.num_cpus)
    if tuple(types) != site.own_slot_types:
        slot_types.require_memory_and_disk(types, site, options.slots)
    built[-1] = replace(built[-1], whole_machine=whole_mode != "off")
    if kept:
        slots.require_all_offered(built, site, capacity.num_cpus)
        built = _with_site_placement(built, types, site, topology, capacity)
    for index, domain in enumerate(slots.domains(options.slots, topology, capacity)):
        built[index] = replace(built[index], domain=domain)

    knobs = slots.knobs([each for each in types if each not in kept], () if kept else site.slot_types)
    if options.slots == "static" and options.cpu_count == "detected":
        knobs["NUM_SLOTS_TYPE_1"] = "$(NUM_CPUS)"
    gpu_guard = ""
    if options.slots in ("per_numa", "per_socket") and site.gpus.uuids:
        own = [slot.domain for slot in built if slot.domain and slot.domain != capacity.shared]
        dealt = dict(zip((each.number for each in types), gpu_slots.deal(site.gpus, own, topology)))
        for index, (number, ids) in enumerate(dealt.items()):
            built[index] = replace(built[index], gpus=tuple(sorted(ids)))
            knobs[f"SLOT_TYPE_{number}"] = types[index].resources + gpu_slots.reference(number)
        gpu_guard = gpu_slots.guard(site.gpus, dealt)
    if not kept and any(each.number for each in site.slot_types):
        # With the daemon's prefix, our slot types beat the site's in any file. A mix of both could stop the startd.
        knobs |= {f"STARTD.{knob}": value for knob, value in knobs.items()}
    return SlotLayout(built, types, knobs, policy, gpu_guard)


def _with_site_placement(
    built: list[Slot], types: Sequence[SlotType], site: Site, topology: Topology, capacity: Capacity
) -> list[Slot]:
    """Returns the site's slots with `domain` set to the site's CPU list for each, and with `overlaps_all` filled in."""
    units, type_of_each = len(capacity.units(topology)), [each for each in types for _ in range(each.count)]
    return [
        replace(
            slot,
            domain=site.cpu_lists.get(number, frozenset()) & capacity.cpus or None,
            overlaps_all=len(built) > 1 and spans_the_machine(slot_type, slot.cpus, units),
        )
        for number, (slot, slot_type) in enumerate(zip(built, type_of_each), 1)
    ]
