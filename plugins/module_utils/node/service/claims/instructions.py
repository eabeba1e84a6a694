"""What the wrapper is told to do for a claim, in the verbs of `protocol`."""

from __future__ import annotations

from collections.abc import Iterator

from .... import cpulist
from ..jobs.job import Job
from . import rights
from .claim import Claim
from .registry import ClaimRegistry


def for_launch(registry: ClaimRegistry, claim: Claim, job: Job) -> Iterator[str]:
    if not claim.cpus:
        return
    # No mask beside a cpuset: the kernel would remember it, and cut every later cpuset down to it.
    if claim.method != "cpuset" or not job.cgroup:
        yield f"mask {' '.join(map(str, claim.cpus))}"
    yield f"set COREPIN_CPUS {cpulist.render(claim.cpus)}"
    yield f"set COREPIN_NUMA_NODES {cpulist.render(registry.topology.nodes_of(claim.cpus))}"
    yield f"set COREPIN_THREADS {max(1, registry.allocator.whole_cores(claim.shares, claim.max_sockets or None))}"
    may_borrow = registry.policy.lend_cpus != "none" and not claim.max_sockets and not rights.is_fixed(claim)
    if len(claim.cpus) < claim.count and not may_borrow:
        for variable in registry.policy.thread_variables:
            # Under a lower OMP_THREAD_LIMIT, a runtime would report the threads that a script asks for, and run fewer.
            if not job.sets(variable) and not variable.endswith("_LIMIT"):
                yield f"lower {variable} {claim.count} {len(claim.cpus)}"
