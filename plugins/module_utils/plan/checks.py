"""Refuses combinations of options that HTCondor would get wrong, and warns of others that may surprise an admin."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from .. import cpulist
from ..topology.model import Topology
from .capacity import Capacity
from .errors import PlanError
from .options import Options
from .site import Site
from .slots import Slot

MEMORY_QUANTUM_MB = 128  # HTCondor rounds every memory request up to a multiple of this.
NEED_CPUSETS = ("cpu_quota", "memory_binding")
WRAPPER_ONLY = (
    *NEED_CPUSETS,
    "confine",
    "fill",
    "make_room",
    "lend_cpus",
    "shared_cores",
    "adopt",
    "exempt_users",
    "allow_opt_out",
    "on_pin_failure",
    "metrics_dir",
    "push_counts",
)


def refuse_what_htcondor_gets_wrong(topology: Topology, options: Options, site: Site, capacity: Capacity) -> None:
    """Raises PlanError for options that contradict each other, or that HTCondor would not carry out rightly."""
    left_out = cpulist.render(topology.online - capacity.cpus)
    if options.affinity == "native":
        unusable = cpulist.render(set(range(max(topology.online) + 1)) - capacity.cpus)
        if unusable:
            cause = f"HTCondor would pin jobs to CPUs {unusable}, which are reserved, isolated, offline or not allowed"
            raise PlanError("affinity", "native", f"{cause}; choose wrapper or static")
    if options.affinity == "wrapper" and site.chroots:
        cause = "the site sets NAMED_CHROOT, and a job in a chroot cannot reach the wrapper, so it would be held"
        raise PlanError("affinity", "wrapper", f"{cause}; choose native or static, or unset NAMED_CHROOT")
    if options.cpu_count == "detected":
        if left_out:
            cause = f"HTCondor would count CPUs {left_out}, which are reserved, isolated or not allowed"
            raise PlanError("cpu_count", "detected", f"{cause}; choose measured")
        if capacity.shared:
            raise PlanError("cpu_count", "detected", "shared cores are sized for one machine; choose measured")
        if options.slots in ("per_numa", "per_socket"):
            raise PlanError(
                "cpu_count", "detected", f"slots {options.slots} are sized for one machine; choose measured"
            )
    if options.lending != "none" and options.cpu_quota:
        remedy = "cpu_quota keeps a job to its share, and lending lets it have more; choose one of the two"
        raise PlanError("lend_cpus", options.lend_cpus, remedy)
    if options.cgroup_memory_hard_limit and options.cgroup_memory_policy not in (None, "custom"):
        remedy = "HTCondor would ignore cgroup_memory_hard_limit; choose custom, or drop the limit"
        raise PlanError("cgroup_memory_policy", options.cgroup_memory_policy, remedy)
    if options.cgroup_memory_policy == "custom" and not (options.cgroup_memory_hard_limit or site.hard_memory_limit):
        remedy = "HTCondor would set no limit; set cgroup_memory_hard_limit, or choose none"
        raise PlanError("cgroup_memory_policy", "custom", remedy)


def warnings(topology: Topology, options: Options, site: Site, capacity: Capacity, slots: Sequence[Slot]) -> list[str]:
    """Returns a warning for each option that has no effect on this node, or an effect that may surprise."""
    if options.affinity == "wrapper":
        of_mode = _wrapper_warnings(options, site, capacity)
    else:
        of_mode = _other_modes_warnings(topology, options, capacity, slots)
    return [
        *of_mode,
        *_slot_warnings(topology, options, site, capacity, slots),
        *_machine_warnings(topology, options, site, capacity),
    ]


def _wrapper_warnings(options: Options, site: Site, capacity: Capacity) -> Iterator[str]:
    """Yields the warnings for a node whose jobs our wrapper pins."""
    asked, has_own_cpus = _wrapper_options_asked_for(options), options.confine == "cpus"
    ineffective: list[str] = [name for name in ("fill", "make_room") if name in asked]
    if options.confine == "numa_node" and options.lend_cpus in ("local", "gpu_jobs"):
        ineffective.append("lend_cpus")
    if ineffective and not has_own_cpus:
        names = _variable_names(ineffective)
        yield f"{names}: no effect with confine {options.confine}, where no job has CPUs of its own"
    if has_own_cpus and "lend_cpus" in asked and site.polices_usage:
        yield "the site's policy acts on CpusUsage, so no job borrows more CPUs than its slot has"
    if options.cgroup_base == "":
        yield "without cgroups, jobs get masks that they can widen, and no quota or memory binding"
    why_masks = "cgroup_base is none" if options.cgroup_base == "" else site.why_no_cpusets
    if why_masks and (names := _variable_names(name for name in asked if name in NEED_CPUSETS)):
        yield f"{names}: no effect on this node, where jobs get masks and no cpusets, since {why_masks}"
    lends_to_all = options.lending not in ("none", "gpu_jobs")
    if capacity.is_oversubscribed and has_own_cpus and not (lends_to_all or options.cpu_quota):
        yield "two busy jobs may share a CPU here while another CPU idles; set execute_node_lend_cpus to local"
    if not site.delayed_chirp:
        yield "delayed chirp updates are off, so the history of a job will lack its placement"


def _other_modes_warnings(
    topology: Topology, options: Options, capacity: Capacity, slots: Sequence[Slot]
) -> Iterator[str]:
    """Yields the warnings for a node whose jobs HTCondor pins, or nobody does."""
    mode = options.affinity
    if asked := _wrapper_options_asked_for(options):
        yield f"{_variable_names(asked)}: no effect with affinity {mode}"
    if mode == "none" and (options.reserved_cpus or options.reserved_cores):
        yield "with affinity none, nothing keeps jobs off the reserved CPUs"
    if mode == "static" and any(slot.partitionable for slot in slots):
        yield (
            "with affinity static, the jobs of a partitionable slot share its CPUs; "
            "to give each job its own, set execute_node_slots to static"
        )
    first_cpus = set(range(len(topology.cores)))  # When it counts cores, native affinity hands out only these CPUs.
    if mode == "native" and capacity.whole_cores and any(first_cpus.isdisjoint(core) for core in topology.cores):
        yield "with affinity native and hyperthreads uncounted, HTCondor leaves cores of this node idle; choose wrapper"


def _slot_warnings(
    topology: Topology, options: Options, site: Site, capacity: Capacity, slots: Sequence[Slot]
) -> Iterator[str]:
    """Yields the warnings about what the layout of the slots does to large jobs, GPUs and the site's CPU lists."""
    mode, layout = options.affinity, options.slots
    if layout in ("per_numa", "per_socket"):
        largest_cpus = max(slot.cpus for slot in slots)
        largest_mb = (site.memory_mb or sum(topology.memory_mb.values())) * largest_cpus // capacity.num_cpus
        if len(slots) > 1 and largest_mb:
            limits = f"{largest_cpus} CPUs or {largest_mb} MB"
            yield f"with slots {layout}, no job of more than {limits} will start on this node"
        if site.gpus.ids and not site.gpus.uuids:
            yield (
                "the GPUs are dealt out to the slots without regard to their NUMA nodes; "
                "that needs condor_gpu_discovery with -properties, and without -not-nested, -repeat or -divide"
            )
    if site.cpu_lists and (mode in ("native", "none") or layout != "keep" or capacity.shared):
        yield f"the site's SLOT<N>_CPU_AFFINITY lists have no effect with affinity {mode} and slots {layout}"


def _machine_warnings(topology: Topology, options: Options, site: Site, capacity: Capacity) -> Iterator[str]:
    """Yields the warnings about the machine itself: isolated CPUs, numad, and too little memory."""
    if topology.isolated:
        yield f"CPUs {cpulist.render(topology.isolated)} are isolated by the kernel's isolcpus, so no job gets them"
    if site.runs_numad and options.affinity != "none":
        yield "numad runs on this node, and would move jobs off their CPUs; run: systemctl disable --now numad"
    memory_mb = sum(topology.memory_mb.values())
    if capacity.is_oversubscribed and 0 < memory_mb < capacity.num_cpus * MEMORY_QUANTUM_MB:
        yield (
            f"{memory_mb} MB of memory fill only {memory_mb // MEMORY_QUANTUM_MB} of the {capacity.num_cpus} "
            f"slot CPUs, since a job takes {MEMORY_QUANTUM_MB} MB or more"
        )


def _wrapper_options_asked_for(options: Options) -> list[str]:
    """Returns the options of WRAPPER_ONLY that are neither at their defaults nor switched off."""
    return [name for name in WRAPPER_ONLY if getattr(options, name) not in (getattr(Options, name), False, "none")]


def _variable_names(options: Iterable[str]) -> str:
    """Returns the role's variables for these options, separated by commas."""
    return ", ".join(f"execute_node_{name}" for name in options)
