"""Migrates a moved job's memory to its new NUMA nodes, in a forked process, since that takes seconds.

Changing cpuset.mems would do the same, but can stall every job start on the node meanwhile.
"""

from __future__ import annotations

import ctypes
import errno
import os
from collections.abc import Collection, Iterable

from ... import cpulist, log
from ...topology.model import Topology
from ..claims import members
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from ..support import background

# The system call migrate_pages has a different number on each architecture.
MIGRATE_PAGES = {"x86_64": 256, "aarch64": 238, "riscv64": 238, "ppc64le": 258, "ppc64": 258, "s390x": 287}
MAX_NODES = 1024
CAPABILITY_VERSION, CAP_SYS_NICE = 0x20080522, 23


class Migrations:
    """Migrations runs one migrating process at a time.

    The claims record which jobs still need a migration, so that this survives a restart of the service.
    """

    def __init__(self) -> None:
        self._child = background.Child()
        self._under_way: set[tuple[int, int]] = set()  # each job's starter and its count of moves

    def advance(self, registry: ClaimRegistry) -> None:
        """Starts a process for the pending migrations, unless the last one still runs.

        The last process's migrations are first marked as done, whether or not they succeeded. A job that has moved
        again meanwhile stays pending.
        """
        if self._child.is_running():
            return
        pending = []
        for claim in registry:
            if claim.confinement.memory_must_follow and (claim.starter, claim.figures.moves) in self._under_way:
                claim.confinement.memory_must_follow = False
                registry.record(claim)
            elif claim.confinement.memory_must_follow:
                pending.append(claim)
        self._under_way = set()
        if pending:
            with log.surviving("moving jobs' memory"):
                self._child.start(lambda: _migrate_all(pending, registry.topology))
                self._under_way = {(claim.starter, claim.figures.moves) for claim in pending}


def _migrate_all(claims: Iterable[Claim], topology: Topology) -> None:
    _drop_cap_sys_nice()
    for claim in claims:
        _migrate(claim, topology)


def _drop_cap_sys_nice() -> None:
    """Drops CAP_SYS_NICE from this process.

    With that capability, the kernel would also move the pages that the job shares with others, such as those of
    libraries.
    """
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    sets[0] &= ~(1 << CAP_SYS_NICE)
    libc.capset(header, sets)


def _migrate(claim: Claim, topology: Topology) -> None:
    """Moves the pages of the job's processes to the NUMA nodes of its CPUs, and logs the outcome."""

    def mask(nodes: Collection[int]) -> object:
        """Returns the NUMA nodes as the bit mask that migrate_pages takes."""
        bits = 8 * ctypes.sizeof(ctypes.c_ulong)
        words = [sum(1 << node % bits for node in nodes if node // bits == word) for word in range(MAX_NODES // bits)]
        return (ctypes.c_ulong * len(words))(*words)

    targets = [node for node in topology.nodes_of(claim.cpus) if topology.memory_mb.get(node)]
    others = [node for node in topology.nodes if node not in targets]
    syscall = ctypes.CDLL(None, use_errno=True).syscall
    number, size = ctypes.c_long(MIGRATE_PAGES[os.uname().machine]), ctypes.c_ulong(MAX_NODES)
    failures = set()
    for pid in members.processes_of(claim) if targets and claim.starter_runs else ():
        left = syscall(number, ctypes.c_long(pid), size, mask(others), mask(targets))
        if left and not (left < 0 and ctypes.get_errno() == errno.ESRCH):
            failures.add(os.strerror(ctypes.get_errno()) if left < 0 else "some pages are busy or do not fit")
    stayed = sum(size for node, size in members.memory_by_node(claim).items() if node not in targets) >> 20
    if stayed:
        failures.add(f"{stayed} MiB have stayed behind")
    outcome = f"could not all follow ({', '.join(sorted(failures))})" if failures else "has followed"
    log.info(f"{claim}; its own memory {outcome} to NUMA node {cpulist.render(targets) or 'none'}")
