"""Builds a snapshot of the node's status from its claims, which are the service's records of the running jobs."""

from __future__ import annotations

from ...version import VERSION
from ..cgroups.cgroup_v2 import QUOTA_PERIOD_US
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..enforce import enforcement
from ..measure import locality
from ..support.reasons import Reason, code_of
from ..support.status import JobStatus, NodeStatus
from . import history


def of(registry: ClaimRegistry, for_user: str | None = None, error: str = "", fault: str = "") -> NodeStatus:
    """Returns the node's status. With `for_user`, the jobs of other users have no id and no owner.

    `error` is what went wrong in the last poll, and `fault` is why a new job might not be pinned.
    """
    claims = sorted(registry, key=lambda claim: (not claim.cpus, claim.cpus))
    return NodeStatus(
        version=VERSION,
        topology=registry.topology,
        job_cpus=sorted(registry.cpus),
        oversubscription=registry.policy.oversubscription,
        confine=registry.policy.confine,
        fill=registry.policy.fill,
        promised_mb={str(node): size for node, size in registry.allocator.promised_mb.items()},
        unit_sizes=registry.policy.unit_sizes,
        lend_cpus=registry.policy.lend_cpus,
        unit="core" if registry.policy.whole_cores else "thread",
        capacity=registry.allocator.capacity,
        free=registry.allocator.free_shares,
        restart_owed=registry.policy.startd_pid is not None,
        free_in_one_node=locality.free_in_one_node(registry),
        config_file=registry.policy.config_file,
        counters=registry.counters,
        error=error,
        fault=fault,
        switched_off=registry.is_switched_off,
        jobs=[_job_status(registry, claim, for_user in (None, claim.identity.user)) for claim in claims],
    )


def _job_status(registry: ClaimRegistry, claim: Claim, is_named: bool) -> JobStatus:
    """Returns the status of one job, with its id and owner only if `is_named` is set."""
    strayed = enforcement.has_left_its_mask(registry, claim)
    why_unpinned = "" if claim.cpus else code_of(claim.confinement.reason_code, claim.confinement.reason)
    return JobStatus(
        slot=claim.identity.slot,
        job=claim.identity.job if is_named else "",
        user=claim.identity.user if is_named else "",
        starter=claim.starter,
        slot_cpus=claim.identity.count,
        slot_cpus_source=claim.identity.count_source,
        pinned=bool(claim.cpus) and not strayed,
        method=claim.confinement.method,
        reason=Reason.LEFT_ITS_MASK.value if strayed else claim.confinement.reason,
        reason_code=Reason.LEFT_ITS_MASK.code if strayed else why_unpinned,
        origin=claim.origin,
        cpus=claim.cpus,
        borrowed_cpus=sorted(registry.loans.get(claim.starter, ())),
        fence_cpus=sorted(claim.cpuset_cpus),
        confine=claim.confine,
        l3_caches=registry.topology.caches_of(claim.cpus),
        split_caches=locality.is_split_over_caches(registry, claim),
        gpus=claim.identity.gpus,
        beside_gpus=locality.is_beside_gpus(registry, claim),
        memory_mb=claim.identity.memory_mb,
        for_memory=locality.is_wide_for_memory(registry, claim),
        split=locality.is_split(registry, claim),
        shares=claim.shares,
        numa_nodes=registry.topology.nodes_of(claim.cpus),
        memory_nodes=claim.confinement.memory_nodes,
        quota=claim.confinement.quota_us / QUOTA_PERIOD_US or None,
        cgroups=claim.confinement.cgroups,
        moves=claim.figures.moves,
        overloaded=registry.allocator.overloaded(claim.shares),
        figures=history.capacity_attributes(registry, claim) | history.demand_figures(claim.figures.tally),
    )
