"""Refuses combinations of options that HTCondor would get wrong, and warns of others that may surprise an admin."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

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
    mode = options.affinity
    asked = [name for name in WRAPPER_ONLY if getattr(options, name) not in (getattr(Options, name), False, "none")]
    needing_cpusets = _variable_names(name for name in asked if name in NEED_CPUSETS)
    why_masks = "cgroup_base is none" if options.cgroup_base == "" else site.why_no_cpusets
    is_oversubscribed = capacity.factor > 1 or capacity.shared
    memory = sum(topology.memory_mb.values())
    first_cpus = set(range(len(topology.cores)))  # When it counts cores, native affinity hands out only these CPUs.
    jobs_share_cpus = mode == "wrapper" and options.confine != "cpus"
    ineffective: list[str] = [name for name in ("fill", "make_room") if name in asked]
    if options.confine == "numa_node" and options.lend_cpus in ("local", "gpu_jobs"):
        ineffective.append("lend_cpus")
    largest_mb = (site.memory_mb or memory) * max(slot.cpus for slot in slots) // capacity.num_cpus
    # Each key is a warning, and its value is the condition under which that warning applies.
    found = {
        f"{_variable_names(ineffective)}: no effect with confine {options.confine}, where no job has CPUs of its own": (
            jobs_share_cpus and ineffective
        ),
        "the site's policy acts on CpusUsage, so no job borrows more CPUs than its slot has": (
            mode == "wrapper" and not jobs_share_cpus and "lend_cpus" in asked and site.polices_usage
        ),
        f"with slots {options.slots}, no job of more than {max(slot.cpus for slot in slots)} CPUs or {largest_mb} MB "
        "will start on this node": options.slots in ("per_numa", "per_socket") and len(slots) > 1 and largest_mb,
        f"CPUs {cpulist.render(topology.isolated)} are isolated by the kernel's isolcpus, so no job gets them": (
            topology.isolated
        ),
        f"{_variable_names(asked)}: no effect with affinity {mode}": asked and mode != "wrapper",
        "with affinity none, nothing keeps jobs off the reserved CPUs": (
            mode == "none" and (options.reserved_cpus or options.reserved_cores)
        ),
        "with affinity static, the jobs of a partitionable slot share its CPUs; "
        "to give each job its own, set execute_node_slots to static": (
            mode == "static" and any(slot.partitionable for slot in slots)
        ),
        "with affinity native and hyperthreads uncounted, HTCondor leaves cores of this node idle; choose wrapper": (
            mode == "native" and capacity.whole_cores and any(first_cpus.isdisjoint(core) for core in topology.cores)
        ),
        "without cgroups, jobs get masks that they can widen, and no quota or memory binding": (
            mode == "wrapper" and options.cgroup_base == ""
        ),
        f"{needing_cpusets}: no effect on this node, where jobs get masks and no cpusets, since {why_masks}": (
            mode == "wrapper" and needing_cpusets and why_masks
        ),
        "two busy jobs may share a CPU here while another CPU idles; set execute_node_lend_cpus to local": (
            mode == "wrapper"
            and is_oversubscribed
            and options.lending in ("none", "gpu_jobs")
            and not (options.cpu_quota or jobs_share_cpus)
        ),
        f"the site's SLOT<N>_CPU_AFFINITY lists have no effect with affinity {mode} and slots {options.slots}": (
            site.cpu_lists and (mode in ("native", "none") or options.slots != "keep" or capacity.shared)
        ),
        "the GPUs are dealt out to the slots without regard to their NUMA nodes; that needs condor_gpu_discovery "
        "with -properties, and without -not-nested, -repeat or -divide": (
            options.slots in ("per_numa", "per_socket") and site.gpus.ids and not site.gpus.uuids
        ),
        "numad runs on this node, and would move jobs off their CPUs; run: systemctl disable --now numad": (
            mode != "none" and site.runs_numad
        ),
        "delayed chirp updates are off, so the history of a job will lack its placement": (
            mode == "wrapper" and not site.delayed_chirp
        ),
        f"{memory} MB of memory fill only {memory // MEMORY_QUANTUM_MB} of the {capacity.num_cpus} slot CPUs, "
        f"since a job takes {MEMORY_QUANTUM_MB} MB or more": (
            is_oversubscribed and 0 < memory < capacity.num_cpus * MEMORY_QUANTUM_MB
        ),
    }
    return [message for message, applies in found.items() if applies]


def _variable_names(options: Iterable[str]) -> str:
    """Returns the role's variables for these options, separated by commas."""
    return ", ".join(f"execute_node_{name}" for name in options)
