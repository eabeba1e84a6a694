"""Keeps a login on the CPUs of its job, where that job runs in Apptainer. A login is a session of condor_ssh_to_job.

The starter runs such a login with `condor_nsenter`, so it bypasses both the wrapper and the job's cgroup. The starter
therefore gets the job's mask for as long as an sshd runs, and the login inherits it. The next poll moves the login into
the job's cgroup, where it cannot widen that mask.
"""

from __future__ import annotations

from contextlib import suppress

from ... import kernel
from ...condor import processes
from ..claims import members
from ..claims.claim import Claim
from ..claims.registry import ClaimRegistry


def prepare(registry: ClaimRegistry, claim: Claim) -> None:
    """Prepares for a login: saves the starter's mask in the claim, and gives the starter the job's mask."""
    claim.confinement.starter_mask = claim.confinement.starter_mask or sorted(kernel.affinity(claim.starter))
    registry.record(claim)
    with suppress(OSError):  # The daemons' own cpuset may have none of the job's CPUs.
        kernel.set_affinity(claim.starter, claim.cpus)


def confine(registry: ClaimRegistry, claim: Claim) -> None:
    """Moves the job's logins into its cgroup, and gives the starter its own mask back once the last login has ended."""
    starter = processes.read(claim.starter) if claim.confinement.starter_mask else None
    if not starter:
        return
    launched = processes.launched_by(starter)
    if claim.confinement.method == "cpuset":
        entered = processes.descendants(process.pid for process in launched if process.name == "condor_nsenter")
        for pid in entered.keys() - set(members.processes_of(claim)):
            for cgroup in members.cgroups_of(claim):
                cgroup.attach_process(pid, beside=claim.pid)
    # Whatever the starter runs beside the job's first process counts as a login, and so does any sshd.
    has_login = any(process.pid != claim.pid or process.name.startswith("sshd") for process in launched)
    if not has_login:
        kernel.set_affinity(claim.starter, claim.confinement.starter_mask)
        claim.confinement.starter_mask = []
        registry.record(claim)
