"""The node's state as data: what `corepin status --json` prints."""

from __future__ import annotations

from typing import Any

from ..condor import processes
from .book import Book
from .claims import Claim

FORMAT = 1


def of(book: Book) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "topology": book.topology.to_facts(),
        "job_cpus": sorted(book.cpus),
        "oversubscription": book.policy.oversubscription,
        "unit": "core" if book.policy.whole_cores else "thread",
        "capacity": book.allocator.capacity,
        "free": book.allocator.room,
        "restart_owed": book.policy.startd_pid is not None,
        "jobs": [_job(book, claim) for claim in sorted(book, key=lambda claim: (not claim.cpus, claim.cpus))],
    }


def _job(book: Book, claim: Claim) -> dict[str, Any]:
    mask = processes.affinity(claim.pid) if claim.method == "mask" else None
    strayed = bool(mask and not mask.issubset(claim.cpus))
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
        "shares": claim.shares,
        "numa_nodes": book.topology.nodes_of(claim.cpus),
        "memory_nodes": claim.memory_nodes,
        "moves": claim.moves,
        "overloaded": book.allocator.overloaded(claim.shares),
    }
