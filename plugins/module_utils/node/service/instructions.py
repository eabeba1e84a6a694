"""What the wrapper is told to do for a claim, in the verbs of `protocol`."""

from __future__ import annotations

from collections.abc import Iterator

from ... import cpulist
from ...topology.model import Cpus
from . import freedom
from .claims import Claim
from .job import Job
from .registry import ClaimRegistry

PLACEMENTS = ("compact", "spread", "fixed", "shared")


def for_launch(registry: ClaimRegistry, claim: Claim, job: Job) -> Iterator[str]:
    if not claim.cpus:
        return
    # No mask beside a cpuset: the kernel would remember it, and cut every later cpuset down to it.
    if claim.method != "cpuset" or not job.cgroup:
        yield f"mask {' '.join(map(str, claim.cpus))}"
    yield f"set COREPIN_CPUS {cpulist.render(claim.cpus)}"
    yield f"set COREPIN_NUMA_NODES {cpulist.render(registry.topology.nodes_of(claim.cpus))}"
    yield f"set COREPIN_THREADS {_threads(registry, claim)}"
    useful = _threads(registry, claim) if claim.max_sockets else len(claim.cpus)
    may_borrow = registry.policy.lend_cpus != "none" and not claim.max_sockets and not freedom.is_fixed(claim)
    if useful < claim.count and not may_borrow:
        for variable in registry.policy.thread_variables:
            if not job.sets(variable):
                yield f"lower {variable} {claim.count} {useful}"


def for_history(registry: ClaimRegistry, claim: Claim, job: Job) -> Iterator[str]:
    def touched(groups: tuple[Cpus, ...]) -> int:
        return sum(not group.isdisjoint(cpus) for group in groups)

    cpus, topology = frozenset(claim.cpus), registry.topology
    escaped_status = _status(registry, claim, job).replace(" ", "\\ ")
    yield f'record ChirpPinStatus "{escaped_status}"'
    # Also for an unpinned job, whose history would otherwise keep the CPUs of an earlier run.
    yield f'record ChirpPinnedCpus "{cpulist.render(cpus)}"'
    yield f"record ChirpPinnedCores {touched(topology.cores)}"
    yield f"record ChirpPinnedSockets {touched(topology.sockets)}"
    yield f"record ChirpPinnedNumaNodes {touched(topology.numa_domains)}"


def _threads(registry: ClaimRegistry, claim: Claim) -> int:
    return max(1, registry.allocator.whole_cores(claim.shares, claim.max_sockets or None))


def _status(registry: ClaimRegistry, claim: Claim, job: Job) -> str:
    if not claim.cpus:
        return f"unpinned: {claim.reason}"
    remarks = [claim.method]
    if registry.allocator.overloaded(claim.shares):
        remarks.append("overloaded")
    if claim.max_sockets:
        per_core = registry.policy.oversubscription * (
            1 if registry.policy.whole_cores else registry.topology.threads_per_core
        )
        usable = registry.allocator.whole_cores(claim.shares, claim.max_sockets)
        if usable < claim.count // per_core:
            remarks.append(
                f"fragmented: {usable} of {claim.count // per_core} cores are whole and within CpuMaxSockets"
            )
    if job.placement not in PLACEMENTS:
        remarks.append("opting out is not allowed" if job.placement == "none" else "unknown CpuPlacement")
    return "; ".join(remarks)
