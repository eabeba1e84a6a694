"""Turns a topology and options into HTCondor's settings. It reads nothing, so one input always gives one plan."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Union

from .. import paths
from ..condor import extending, spellings
from ..policy import Policy
from ..topology.model import Topology
from . import checks, config_file, job_start, slot_layout, slots, whole_machine
from .capacity import Capacity, capacity_of, leaves_size_to_site
from .options import Options
from .site import Site
from .slots import Slot

Settings = dict[str, Union[str, int]]


@dataclass(frozen=True)
class Plan:
    """A Plan holds the settings for one node, and the capacity and slots that they will give it."""

    settings: Settings
    capacity: Capacity
    slots: list[Slot]
    warnings: list[str]
    spellings: tuple[str, ...] = ()  # These knobs hide a plain one; see condor/spellings.py.
    after_site: str = ""  # These lines build on the site's values, so HTCondor reads them after the site's files.
    gpu_guard: str = ""  # These lines give the slots their GPUs; see gpu_slots.py.

    @property
    def digest(self) -> str:
        """Returns the hash that a startd advertises once it has read this plan's configuration."""
        return config_file.digest(self.settings, self.gpu_guard + self.after_site)


def plan(topology: Topology, options: Options, site: Site | None = None) -> Plan:
    """Returns the plan for a node, and raises PlanError if the options cannot work there.

    With state absent, the plan has no settings, and only describes the node's capacity and slots.
    """
    site = site or Site()
    warnings: list[str] = []
    capacity = capacity_of(topology, options, site, warnings)
    if options.state != "absent":
        checks.refuse_what_htcondor_gets_wrong(topology, options, site, capacity)
    layout = slot_layout.choose(topology, options, site, capacity)
    built = layout.slots
    settings = {
        **size_settings(options, site, capacity),
        **layout.knobs,
        **_affinity(options),
        **slot_lists(topology, options, capacity, built),
        **_cgroups(options),
        **layout.policy,
    }
    advertised = attributes(topology, options, capacity, built)
    settings.update(advertised, STARTD_ATTRS=" ".join(["$(STARTD_ATTRS)", *advertised]))
    # The site's wrapper and its policy are built on later, after the site's last file.
    built_on = (*spellings.POLICY, "USER_JOB_WRAPPER")
    hiding_knobs = (knob for knob in site.spellings if spellings.plain(knob) not in built_on)
    settings.update(spellings.repeated(settings, hiding_knobs))
    if options.state == "absent":
        return Plan({}, capacity, built, [], site.spellings)
    warnings += checks.warnings(topology, options, site, capacity, built)
    spelled = tuple(sorted({*site.spellings, *filter(spellings.is_spelling, settings)}))
    after_site = extending.policy(config_file.policy_in(settings), spelled)
    if options.affinity == "wrapper":
        after_site += job_start.config(options.on_pin_failure, spelled)
    return Plan(settings, capacity, built, warnings, spelled, after_site, layout.gpu_guard)


def size_settings(options: Options, site: Site, capacity: Capacity) -> Settings:
    """Returns the settings of NUM_CPUS and COUNT_HYPERTHREAD_CPUS, or none if the site's own are right."""
    # Without a NUM_CPUS of ours, the node follows its hardware. Slots and CPU lists that we size need a fixed NUM_CPUS.
    is_sized_by_us = (
        options.slots != "keep" or options.affinity == "static" or options.whole_machine not in (None, "off")
    )
    is_site_count_right = site.num_cpus is not None or (site.detected_cpus == capacity.num_cpus and not is_sized_by_us)
    if options.cpu_count == "measured" and is_site_count_right and leaves_size_to_site(options):
        return {}
    num_cpus: str | int = capacity.num_cpus
    if options.cpu_count == "detected":
        whole = capacity.factor.denominator == 1
        num_cpus = (
            f"{capacity.factor} * $(DETECTED_CPUS)" if whole else f"floor({float(capacity.factor)} * $(DETECTED_CPUS))"
        )
    sizing: Settings = {"NUM_CPUS": num_cpus, "COUNT_HYPERTHREAD_CPUS": not capacity.whole_cores}
    # With the daemon's prefix, these knobs beat the site's own lines wherever those stand.
    return sizing | {f"STARTD.{knob}": value for knob, value in sizing.items() if site.num_cpus is not None}


def slot_lists(topology: Topology, options: Options, capacity: Capacity, built: Sequence[Slot]) -> Settings:
    """Returns a SLOT<N>_CPU_AFFINITY setting for each slot if the option affinity is static, and otherwise none."""
    if options.affinity != "static":
        return {}
    return {
        f"SLOT{number}_CPU_AFFINITY": ",".join(map(str, sorted(cpus)))  # HTCondor would read the range "0-7" as CPU 0.
        for number, cpus in enumerate(slots.cpu_lists(built, topology, capacity), 1)
    }


def attributes(topology: Topology, options: Options, capacity: Capacity, built: Sequence[Slot]) -> Settings:
    """Returns the attributes with which the slots' ads describe the machine and the way it pins."""
    whole = [core for core in topology.cores if core <= capacity.ordinary]
    cores = whole or [core for core in topology.cores if core & capacity.ordinary]
    per_socket = [sum(core <= socket for core in cores) for socket in topology.sockets]
    units_per_core = 1 if capacity.whole_cores else max(map(len, cores))
    slots_per_core = math.ceil(units_per_core * capacity.factor)
    largest_slot = max(
        (slot.cpus for slot in built if not slot.whole_machine and slot.domain != capacity.shared), default=0
    )
    return {
        "CpuSockets": len(topology.sockets),
        "CpuPhysicalCores": len(topology.cores),
        "CpuCoresPerSocket": min(count for count in per_socket if count),
        "CpuThreadsPerCore": topology.threads_per_core,
        "CpuNumaNodes": len(topology.nodes),
        "CpuSlotsPerCore": slots_per_core,
        "CpuMaxJobCores": min(len(whole), largest_slot // slots_per_core),
        "CpuAffinityMode": f'"{options.affinity}"',
        **({"CpuConfinement": f'"{options.confine}"'} if options.affinity == "wrapper" else {}),
        **whole_machine.attributes(built),
        **({"CpuSharedSlot": len(built)} if capacity.shared else {}),
    }


def policy(topology: Topology, options: Options, capacity: Capacity, built: Sequence[Slot]) -> Policy:
    """Returns the part of the pinning service's policy that follows from the options and the slots."""
    unit_sizes = defaultdict(list)
    for unit, shares in sorted(capacity.irregular_unit_sizes(topology).items()):
        unit_sizes[str(shares)].append(unit)
    return Policy(
        excluded_cpus=sorted((topology.online | options.reserved_cpus) - capacity.cpus),
        oversubscription=capacity.shares_per_unit,
        whole_cores=capacity.whole_cores,
        slot_cpus={str(number): sorted(slot.domain) for number, slot in enumerate(built, 1) if slot.domain},
        whole_slots=[str(number) for number, slot in enumerate(built, 1) if slot.overlaps_all],
        unit_sizes=dict(unit_sizes),
        confine=options.confine,
        fill=options.fill,
        lend_cpus=options.lending,
        cpu_quota=options.cpu_quota,
        memory_binding=options.memory_binding,
        make_room=options.makes_room,
        adopt=options.adopt,
        exempt_users=list(options.exempt_users),
        allow_opt_out=options.allow_opt_out,
        metrics_dir=options.metrics_dir,
        push_counts=options.push_counts,
    )


def _affinity(options: Options) -> Settings:
    """Returns the settings that choose who pins jobs: HTCondor, our wrapper or nobody."""
    settings: Settings = {
        "ASSIGN_CPU_AFFINITY": options.affinity == "native",
        "ENFORCE_CPU_AFFINITY": options.affinity == "static",
    }
    if options.affinity == "wrapper":
        settings["USER_JOB_WRAPPER"] = paths.WRAPPER
    return settings


def _cgroups(options: Options) -> Settings:
    """Returns the settings for those cgroup options that the admin has set."""
    custom = "custom" if options.cgroup_memory_hard_limit else None
    wanted = {
        "BASE_CGROUP": options.cgroup_base,
        "CGROUP_MEMORY_LIMIT_POLICY": options.cgroup_memory_policy or custom,
        "CGROUP_HARD_MEMORY_LIMIT_EXPR": options.cgroup_memory_hard_limit,
        "CGROUP_LOW_MEMORY_LIMIT": options.cgroup_memory_low_limit,
        "DISABLE_SWAP_FOR_JOB": None if options.cgroup_swap is None else not options.cgroup_swap,
    }
    return {knob: value for knob, value in wanted.items() if value is not None}
