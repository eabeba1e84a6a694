"""Writes the instructions that the wrapper gets for a job, in the verbs of support/protocol.py."""

from __future__ import annotations

from collections.abc import Iterator

from ... import cpulist
from ...placement.threads import thread_count
from ..claims import rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..jobs.job import Job

# Open MPI refuses to start more ranks than it sees cores. The first variable is for version 4, the second for 5.
MORE_RANKS_THAN_CORES = {
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def for_launch(registry: ClaimRegistry, claim: Claim, job: Job) -> Iterator[str]:
    """Yields the lines that set the job's mask and environment variables. An unpinned job gets none."""
    if not claim.cpus:
        return
    yield f"mask {' '.join(map(str, claim.cpus))}"
    if job.in_docker:
        yield f"fence {cpulist.render(claim.cpuset_cpus)} {cpulist.render(claim.confinement.memory_nodes)}"
    yield f"set COREPIN_CPUS {cpulist.render(claim.cpus)}"
    yield f"set COREPIN_NUMA_NODES {cpulist.render(registry.topology.nodes_of(claim.cpus))}"
    yield f"set COREPIN_THREADS {thread_count(registry.allocator, registry.request_of(claim), tuple(claim.shares))}"
    layout = registry.allocator.layout
    cores = {layout.core[unit] for unit in layout.touching(frozenset(claim.cpus))}
    if len(cores) < claim.identity.count and job.ad and "_MCA_rmaps_" not in job.environment:
        yield from (f"set {name} {value}" for name, value in MORE_RANKS_THAN_CORES.items())
    if not claim.has_home:
        yield from _for_threads(registry, claim, job)


def _for_threads(registry: ClaimRegistry, claim: Claim, job: Job) -> Iterator[str]:
    """Yields the lines that fit the threading libraries of a job with its own CPUs to those CPUs.

    A job that may borrow CPUs is told to spin only briefly. Any other job with fewer CPUs than slot CPUs has its thread
    counts lowered to its CPUs. What the submitter has set is left alone.
    """
    if rights.of(registry, claim).may_borrow:
        # A program on GNU OpenMP that starts during a loan believes in those CPUs, and would spin on after the loan.
        if not job.sets("GOMP_SPINCOUNT") and not job.sets("OMP_WAIT_POLICY"):
            yield f"set GOMP_SPINCOUNT {100 if len(claim.cpus) == 1 else 1000}"
    elif len(claim.cpus) < claim.identity.count:
        for variable in registry.policy.thread_variables:
            # Under a lower OMP_THREAD_LIMIT, a runtime would report the threads that a script asks for, and run fewer.
            if not job.sets(variable) and not variable.endswith("_LIMIT"):
                yield f"lower {variable} {claim.identity.count} {len(claim.cpus)}"
