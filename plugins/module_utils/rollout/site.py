"""Reads what the site has set from its configuration, and finds where it overrules ours."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..condor.config import Config
from ..plan.planner import Settings
from ..plan.site import Site, SlotType


def read(config: Config) -> Site:
    counts_threads = bool(config.integer("COUNT_HYPERTHREAD_CPUS", 1))
    deliberate = config.is_set("NUM_CPUS") or not counts_threads
    detected = config.integer("DETECTED_CORES" if counts_threads else "DETECTED_PHYSICAL_CPUS")
    return Site(
        num_cpus=(config.integer("NUM_CPUS") or detected) if deliberate else None,
        detected_cpus=detected,
        count_hyperthreads=counts_threads,
        slot_types=slot_types(config),
        hard_memory_limit=config.is_set("CGROUP_HARD_MEMORY_LIMIT_EXPR"),
    )


def slot_types(config: Config) -> tuple[SlotType, ...]:
    numbers = sorted(int(match[1]) for name in config.knobs if (match := re.fullmatch(r"NUM_SLOTS_TYPE_(\d+)", name)))
    types = tuple(
        SlotType(
            number,
            count,
            config.get(f"SLOT_TYPE_{number}"),
            bool(config.integer(f"SLOT_TYPE_{number}_PARTITIONABLE")),
            bool(config.integer(f"SLOT_TYPE_{number}_BACKFILL")),
        )
        for number in numbers
        if (count := config.integer(f"NUM_SLOTS_TYPE_{number}"))
    )
    if types:
        return types
    partitionable = bool(config.integer("SLOT_TYPE_0_PARTITIONABLE", 1))
    count = config.integer("NUM_SLOTS", 1 if partitionable else config.integer("NUM_CPUS"))
    return (SlotType(0, count, partitionable=partitionable),)


def overrides(settings: Settings, config: Config, own_file: str) -> Iterator[str]:
    """One line for each of our settings that would not take effect."""
    for name, wanted in settings.items():
        found = config.knobs.get(name.upper())
        if found is None or found.origin.startswith(f"{own_file},"):
            continue
        extended = f"$({name})"
        if extended in str(wanted):
            ours = str(wanted).replace(extended, "").replace("()", "").split()
            holds = set(ours) <= set(re.split(r"[\s,()]+", found.value))
        else:
            holds = found.value.lower() == str(wanted).lower()
        if not holds:
            yield f"{name} is set to {found.value!r} in {found.origin}"
