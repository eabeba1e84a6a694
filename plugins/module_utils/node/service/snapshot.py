"""The node's state as data: what `corepin status --json` prints."""

from __future__ import annotations

from typing import Any

from ...version import VERSION
from . import enforcement
from .claims import Claim
from .registry import ClaimRegistry

FORMAT = 1


def of(registry: ClaimRegistry) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "topology": registry.topology.to_facts(),
        "job_cpus": sorted(registry.cpus),
        "oversubscription": registry.policy.oversubscription,
        "unit_sizes": registry.policy.unit_sizes,
        "lend_cpus": registry.policy.lend_cpus,
        "unit": "core" if registry.policy.whole_cores else "thread",
        "capacity": registry.allocator.capacity,
        "free": registry.allocator.room,
        "restart_owed": registry.policy.startd_pid is not None,
        "jobs": [_job(registry, claim) for claim in sorted(registry, key=lambda claim: (not claim.cpus, claim.cpus))],
    }


def _job(registry: ClaimRegistry, claim: Claim) -> dict[str, Any]:
    strayed = claim.method == "mask" and enforcement.has_left_its_mask(claim)
    return {
        "slot": claim.slot,
        "job": claim.job,
        "user": claim.user,
        "starter": claim.starter,
        "slot_cpus": claim.count,
        "slot_cpus_source": claim.count_source,
        "pinned": bool(claim.cpus) and not strayed,
        "method": claim.method,
        "reason": "it has left its mask" if strayed else claim.reason,
        "origin": claim.origin,
        "cpus": claim.cpus,
        "borrowed_cpus": sorted(registry.loans.get(claim.starter, ())),
        "shares": claim.shares,
        "numa_nodes": registry.topology.nodes_of(claim.cpus),
        "memory_nodes": claim.memory_nodes,
        "moves": claim.moves,
        "overloaded": registry.allocator.overloaded(claim.shares),
    }
