"""Brings a moved job's memory after it, in a process of its own: that takes seconds, and the service must not wait.

Changing cpuset.mems would do the same, but can stall every job start on the node meanwhile.
"""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Collection, Iterable

from ... import cpulist, log
from ...topology.model import Topology
from . import freedom
from .claims import Claim
from .registry import ClaimRegistry

MIGRATE_PAGES = {"x86_64": 256, "aarch64": 238, "riscv64": 238, "ppc64le": 258, "ppc64": 258, "s390x": 287}
MAX_NODES = 1024


class Migrations:
    """One process at a time. What is owed stands in the claims, so it outlives the service."""

    def __init__(self) -> None:
        self._child = 0
        self._under_way: set[tuple[int, int]] = set()

    def advance(self, registry: ClaimRegistry) -> None:
        if self._child and not os.waitpid(self._child, os.WNOHANG)[0]:
            return
        owed = []
        for claim in registry:
            if claim.memory_must_follow and (claim.starter, claim.moves) in self._under_way:
                claim.memory_must_follow = False
                registry.record(claim)
            elif claim.memory_must_follow:
                owed.append(claim)
        self._child, self._under_way = 0, set()
        if owed:
            with log.surviving("moving jobs' memory"):
                self._child = os.fork() or _migrate_and_exit(owed, registry.topology)
                self._under_way = {(claim.starter, claim.moves) for claim in owed}


def _migrate_and_exit(claims: Iterable[Claim], topology: Topology) -> int:
    try:
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # callers must see their connections close
        os.setpriority(os.PRIO_PROCESS, 0, 0)
        for claim in claims:
            _migrate(claim, topology)
    except Exception:
        log.warning(traceback.format_exc())
    finally:
        sys.stderr.flush()
        os._exit(0)


def _migrate(claim: Claim, topology: Topology) -> None:
    import ctypes

    def mask(nodes: Collection[int]) -> object:
        bits = 8 * ctypes.sizeof(ctypes.c_ulong)
        words = [sum(1 << node % bits for node in nodes if node // bits == word) for word in range(MAX_NODES // bits)]
        return (ctypes.c_ulong * len(words))(*words)

    homes = [node for node in topology.nodes_of(claim.cpus) if topology.memory_mb.get(node)]
    others = [node for node in topology.nodes if node not in homes]
    syscall = ctypes.CDLL(None, use_errno=True).syscall
    number, size = ctypes.c_long(MIGRATE_PAGES[os.uname().machine]), ctypes.c_ulong(MAX_NODES)
    failures = set()
    for pid in freedom.processes_of(claim) if homes and claim.starter_runs else ():
        if syscall(number, ctypes.c_long(pid), size, mask(others), mask(homes)) < 0:
            failures.add(os.strerror(ctypes.get_errno()))
    outcome = f"could not all follow ({', '.join(sorted(failures))})" if failures else "has followed"
    log.info(f"{claim}; its memory {outcome} to node {cpulist.render(homes) or 'none'}")
