"""Reads the site's own settings from HTCondor's configuration, and makes a plan that respects them."""

from __future__ import annotations

import re
from dataclasses import replace

from .. import cpulist
from ..condor.config import Config
from ..condor.spellings import is_spelling
from ..condor.tools import CondorError
from ..plan import config_file, planner
from ..plan.capacity import capacity_of
from ..plan.options import Options
from ..plan.site import Gpus, Site, SlotType
from ..topology.model import Cpus, Topology


def plan(
    topology: Topology,
    options: Options,
    site_knobs: Config,
    installed: Config,
    why_no_cpusets: str = "",
    gpus: Gpus | None = None,
    runs_numad: bool = False,
) -> planner.Plan:
    """Returns the plan for a node, given its configuration without our file (`site_knobs`) and as `installed`.

    The site's slot types and memory may refer to NUM_CPUS, so they are read again under the planned NUM_CPUS.
    """
    site = replace(read(site_knobs), why_no_cpusets=why_no_cpusets, gpus=gpus or Gpus(), runs_numad=runs_numad)
    if options.state == "absent":  # After a removal, the node has the size that the site's own files give.
        return planner.plan(
            topology, Options(state="absent"), replace(site, num_cpus=site.num_cpus or site.detected_cpus)
        )
    sizing = planner.size_settings(options, site, capacity_of(topology, options, site, warnings=[]))
    with installed.forcing(sizing).trial(config_file.lines(sizing)) as resized:
        return planner.plan(
            topology, options, replace(site, slot_types=slot_types(resized), memory_mb=_memory(resized))
        )


def read(config: Config) -> Site:
    """Returns what this configuration says about the node's size, slots and policy."""
    counts_threads = bool(config.integer("COUNT_HYPERTHREAD_CPUS", 1))
    detected = config.integer("DETECTED_CORES" if counts_threads else "DETECTED_PHYSICAL_CPUS")
    offered = config.integer("NUM_CPUS") or detected
    is_deliberate = config.is_set("NUM_CPUS") or not counts_threads or offered != detected
    types = slot_types(config)
    return Site(
        num_cpus=offered if is_deliberate else None,
        detected_cpus=detected,
        count_hyperthreads=counts_threads,
        own_slot_types=types,
        slot_types=types,
        cpu_lists=_cpu_lists(config),
        memory_mb=_memory(config),
        slots_share_a_disk=not any(re.fullmatch(r"SLOT\d+_EXECUTE", name) for name in config.knobs),
        hard_memory_limit=config.is_set("CGROUP_HARD_MEMORY_LIMIT_EXPR"),
        spellings=tuple(
            sorted(name for name, knob in config.knobs.items() if is_spelling(name) and not knob.is_built_in)
        ),
        delayed_chirp="false" not in (config.get("ENABLE_CHIRP").lower(), config.get("ENABLE_CHIRP_DELAYED").lower()),
        polices_usage=polices_usage(config),
        chroots=config.is_set("NAMED_CHROOT"),
    )


def polices_usage(config: Config) -> bool:
    """Returns whether any knob that the site has set refers to CpusUsage."""
    return any("cpususage" in knob.value.lower() and not knob.is_built_in for knob in config.knobs.values())


def slot_types(config: Config) -> tuple[SlotType, ...]:
    """Returns the slot types that have slots, or the single type 0 if the configuration defines none."""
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


def _memory(config: Config) -> int | None:
    """Returns the megabytes of memory that the slots share, or None if that is unknown."""
    memory = config.integer("MEMORY") or config.integer("DETECTED_MEMORY")
    return memory - config.integer("RESERVED_MEMORY") if memory else None


def _cpu_lists(config: Config) -> dict[int, Cpus]:
    """Returns the SLOT<N>_CPU_AFFINITY lists by slot id, or none if HTCondor does not enforce them."""
    if config.get("ENFORCE_CPU_AFFINITY").lower() != "true" or config.get("ASSIGN_CPU_AFFINITY").lower() == "true":
        return {}
    lists = {}
    for name, knob in config.knobs.items():
        if match := re.fullmatch(r"SLOT(\d+)_CPU_AFFINITY", name):
            try:
                lists[int(match[1])] = cpulist.parse(knob.value)
            except ValueError as error:
                raise CondorError(f"{name} in {knob.origin} cannot be kept: {error}") from None
    return lists


def execute_dirs(config: Config) -> list[str]:
    """Returns every EXECUTE directory, including those of single slots and of further startds."""
    named = {knob.value for name, knob in config.knobs.items() if re.fullmatch(r"(\w+\.)?(SLOT\d+_)?EXECUTE", name)}
    return sorted(directory.rstrip("/") for directory in named if directory)
