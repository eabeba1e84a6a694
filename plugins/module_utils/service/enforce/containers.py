"""Pins jobs that run in Docker. Their processes descend from the Docker daemon, and not from the starter.

Our stand-in for `docker` asks for the job's CPUs, and hands them to `docker create`. Before `docker start` it reports
the container's id. The next poll finds the container's cgroup by that id, and from then on the job is like any other.

A claim is the service's record of one job and its CPUs (claims/claim.py).
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from ... import cpulist, log
from ...condor import processes
from ..cgroups import find_cgroup
from ..cgroups.cgroup_v2 import Cgroup
from ..claims import rights
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry
from . import enforcement

MAX_ARGUMENT_BYTES = 1 << 21


class Call(NamedTuple):
    """A Call holds the arguments that `corepin docker` was run with.

    Anyone could forge them, so pinning.py reads them only from root and HTCondor's account.
    """

    uid: int | None  # the job's uid, from the arguments of `docker create`
    container: str  # the container's id, if this call is about to start it

    @classmethod
    def of(cls, pid: int) -> Call:
        """Reads the call from the command line of the process `pid`."""
        words = processes.arguments(pid, MAX_ARGUMENT_BYTES)
        user = next((value for flag, value in zip(words, words[1:]) if flag == "--user"), "").partition(":")[0]
        started = re.fullmatch(r"--started=([0-9a-f]{64})", words[-2] if len(words) > 1 else "")
        return cls(int(user) if user.isdigit() else None, started[1] if started else "")


def attach(registry: ClaimRegistry, claims: Sequence[Claim]) -> None:
    """Finds the cgroups of the containers that have started since the last poll, and records them in their claims."""
    waiting = {
        claim.confinement.container: claim
        for claim in claims
        if claim.confinement.container and claim.cpus and not claim.confinement.cgroups
    }
    if not waiting:
        return
    for id, cgroup in find_cgroup.of_containers(waiting).items():
        claim = waiting[id]
        with log.surviving(claim):
            if (members := cgroup.processes) and not _is_being_set_up(members[0]):
                _keep_to_the_sites_cpus(registry, claim, cgroup)
                # Binding its memory now would stall us while its pages move.
                if cgroup.memory_nodes != claim.confinement.memory_nodes:
                    claim.confinement.memory_nodes = []
                claim.confinement.cgroups, claim.pid = [cgroup.directory], members[0]
                registry.record(claim)
                enforcement.recall_loans(registry, claim)


def _is_being_set_up(first_pid: int) -> bool:
    """Returns whether runc is still setting up the container that has this first process.

    runc enters the cgroup before it writes the cpuset. An empty cpuset would look as if Docker had refused our CPUs.
    """
    first = processes.read(first_pid)
    return not first or first.name.startswith("runc")


def _keep_to_the_sites_cpus(registry: ClaimRegistry, claim: Claim, cgroup: Cgroup) -> None:
    """Follows a cpuset that the site has given the job's container in place of ours.

    A --cpuset-cpus of the site's overrides ours. It then counts as a limit, like a mask from HTCondor, and the job's
    cpuset keeps all its CPUs. If it lacks any of the job's own CPUs, the job is placed anew inside it.

    If the container has no cpuset at all, the job has seen every online CPU, so its cpuset will keep them all.
    """
    if cgroup.cpus == claim.cpuset_cpus:
        return
    claim.confinement.inherited, claim.confinement.masks_outdated = sorted(cgroup.cpus), True
    if cgroup.cpus and not cgroup.cpus.issuperset(claim.cpus):
        allocator, within = registry.allocator.without([claim.starter]), rights.allowed_cpus(registry, claim)
        if claim.has_home:
            registry.assign_home(claim, within)
        else:
            registry.assign(claim, allocator.place(registry.request_of(claim, within)))
        log.info(f"{claim}, since the site gives its container CPUs {cpulist.render(cgroup.cpus)}")
    claim.widen_fence(cgroup.cpus or registry.topology.online)
