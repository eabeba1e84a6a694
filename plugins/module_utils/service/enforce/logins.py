"""A login to an Apptainer job. The starter runs it with `condor_nsenter`, past the wrapper and the job's cgroup.

So the starter gets the job's mask for as long as an sshd runs, which such a login inherits. The next look moves the
login into the job's cgroup, where it cannot widen that mask.
"""

from __future__ import annotations

from contextlib import suppress

from ... import kernel
from ...condor import processes
from ..claims import members
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry


def expect(registry: ClaimRegistry, claim: Claim) -> None:
    claim.confinement.starter_mask = claim.confinement.starter_mask or sorted(kernel.affinity(claim.starter))
    registry.record(claim)
    with suppress(OSError):  # the daemons' own cpuset may have none of the job's CPUs
        kernel.set_affinity(claim.starter, claim.cpus)


def follow(registry: ClaimRegistry, claim: Claim) -> None:
    starter = processes.read(claim.starter) if claim.confinement.starter_mask else None
    if not starter:
        return
    launched = processes.launched_by(starter)
    if claim.confinement.method == "cpuset":
        entered = processes.descendants(process.pid for process in launched if process.name == "condor_nsenter")
        for pid in entered.keys() - set(members.processes_of(claim)):
            for own in members.cgroups_of(claim):
                own.take_in(pid, beside=claim.pid)
    if not any(process.pid != claim.pid or process.name.startswith("sshd") for process in launched):
        kernel.set_affinity(claim.starter, claim.confinement.starter_mask)
        claim.confinement.starter_mask = []
        registry.record(claim)
