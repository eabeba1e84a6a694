"""Jobs that run in Docker. They are the Docker daemon's processes, and not the starter's.

Our stand-in for `docker` asks for the claim, and hands its CPUs to `docker create`. Before `docker start` it tells the
container's id. The next look finds the container's cgroup by that, and from then on the job is like any other.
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
    """What `corepin docker` was run with. Only HTCondor's own account is believed."""

    uid: int | None  # of the job, from the arguments of `docker create`
    container: str

    @classmethod
    def of(cls, pid: int) -> Call:
        words = processes.arguments(pid, MAX_ARGUMENT_BYTES)
        user = next((value for flag, value in zip(words, words[1:]) if flag == "--user"), "").partition(":")[0]
        started = re.fullmatch(r"--started=([0-9a-f]{64})", words[-2] if len(words) > 1 else "")
        return cls(int(user) if user.isdigit() else None, started[1] if started else "")


def attach(registry: ClaimRegistry, claims: Sequence[Claim]) -> None:
    waiting = {
        claim.confinement.container: claim
        for claim in claims
        if claim.confinement.container and claim.cpus and not claim.confinement.cgroups
    }
    for id, own in find_cgroup.of_containers(waiting).items() if waiting else ():
        claim = waiting[id]
        with log.surviving(claim):
            if (members := own.processes) and not _is_being_set_up(members[0]):
                _keep_to_the_sites_cpus(registry, claim, own)
                # Binding its memory now would stall us while its pages move.
                if own.memory_nodes != claim.confinement.memory_nodes:
                    claim.confinement.memory_nodes = []
                claim.confinement.cgroups, claim.pid = [own.directory], members[0]
                registry.record(claim)
                enforcement.recall_loans(registry, claim)


def _is_being_set_up(first_pid: int) -> bool:
    """runc enters the cgroup before it writes the cpuset. An empty one would look as if Docker had refused our CPUs."""
    first = processes.read(first_pid)
    return not first or first.name.startswith("runc")


def _keep_to_the_sites_cpus(registry: ClaimRegistry, claim: Claim, own: Cgroup) -> None:
    """A --cpuset-cpus of the site's beats ours. It then counts as a limit, like a mask from HTCondor."""
    if own.cpus == claim.all_cpus:
        return
    claim.confinement.inherited, claim.confinement.masks_outdated = sorted(own.cpus), True
    if own.cpus and not own.cpus.issuperset(claim.cpus):
        allocator, within = registry.allocator.without([claim.starter]), rights.allowed_cpus(registry, claim)
        if claim.has_home:
            registry.assign_home(claim, within)
        else:
            registry.assign(claim, allocator.place(registry.request_of(claim, within)))
        log.info(f"{claim}, since the site gives its container CPUs {cpulist.render(own.cpus)}")
    claim.widen_fence(own.cpus or registry.topology.online)
