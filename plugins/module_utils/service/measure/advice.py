"""What limits a job, and what to change: the answer of `corepin status JOB`."""

from __future__ import annotations

from math import ceil

from ... import cpulist
from ..support.reasons import Reason
from ..support.status import JobStatus, NodeStatus, Usage

REMOTE = 0.25  # of its memory
IDLE = 0.5  # of its CPUs


def sentence(job: JobStatus, node: NodeStatus) -> str:
    return f"Job {job.job or job.slot} {_limit(job, node)}."


def _limit(job: JobStatus, node: NodeStatus) -> str:
    measured, cpus = job.usage, job.size
    if job.reason_code == Reason.LEFT_ITS_MASK.code or (measured and measured.strays):
        own = cpulist.render(job.cpus)
        return f"has left its CPUs, {own}: it binds threads to others, where they compete; bind within $COREPIN_CPUS"
    if not job.pinned:
        return f"is not pinned, since {job.reason or 'it has no claim'}; it competes with all other jobs for CPUs"
    if not measured:
        return "cannot be measured: it has no process just now, or this account may not see them"
    if job.is_waiting:
        return _why_it_waits(job, measured, node)
    if (measured.remote_memory or 0) >= REMOTE:
        cause = "its own had no room, or it took that memory while it ran on other CPUs"
        cause = "it was moved, and its memory may yet follow" if job.moves else cause
        share = f"has {measured.remote_memory:.0%} of its memory on other NUMA nodes"
        return f"{share}: {cause}; use less memory for each CPU, or ask for more CPUs"
    uses = f"uses {measured.used:.1f} of its {_counted(cpus, 'CPU')}"
    if measured.used < IDLE * cpus and job.slot_cpus > 1:
        return f"{uses}, so CPUs do not limit it; ask for {max(1, ceil(measured.used * job.slot_cpus / cpus))}"
    if measured.used < IDLE * cpus:
        return f"{uses}; it waits for something else, such as a disk"
    if job.for_memory:
        return f"{uses}, which lie on NUMA nodes {cpulist.render(job.numa_nodes)} since no single one holds its memory"
    if job.split:
        nodes = cpulist.render(job.numa_nodes)
        return f"is split over NUMA nodes {nodes}, which slows its memory; an admin can set execute_node_make_room"
    return f"{uses} and waits for none, so this node does not hold it back"


def _why_it_waits(job: JobStatus, measured: Usage, node: NodeStatus) -> str:
    cpus = len(job.cpus)
    threads = measured.runnable or round(measured.used + measured.waiting)
    # What one real CPU costs in slot CPUs. A whole core's threads come together.
    per_cpu = node.oversubscription / (node.topology.threads_per_core if node.unit == "core" else 1)
    wanted = ceil(threads * per_cpu)
    if job.has_home and not job.quota:
        more = f"; ask for {wanted}" if wanted > job.slot_cpus else ""
        return f"runs {threads} threads on a NUMA node that is full, where it gets its share of the time{more}"
    if threads > cpus:
        return f"runs {threads} threads on {_counted(cpus, 'CPU')}; ask for {wanted}"
    if job.quota and job.quota < threads:
        return f"is capped at {job.quota:g} of a CPU by the node's quota; ask for {wanted}"
    if job.overloaded:
        return "shares its CPUs, since the slots promise more than the node has; it moves when others are free"
    if wanted > job.slot_cpus:
        return f"shares its CPUs with other jobs, {node.oversubscription} to a {node.unit}; ask for {wanted}"
    return "waits for its own CPUs: unpinned processes run on them, or it binds several threads to one"


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
