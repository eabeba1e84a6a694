"""Whether HTCondor has suspended a job. It freezes the job's cgroup, and stops the processes of a job that has none."""

from __future__ import annotations

from ... import kernel
from ...condor import processes
from ..cgroups.cgroup_v2 import ROOT
from ..claims import members
from ..claims.claim import Claim


class SuspensionWatch:
    """It remembers where to look, since every look asks about every job."""

    def __init__(self, claim: Claim) -> None:
        in_container = members.processes_of(claim, 1) if claim.identity.in_docker else []
        self._pid = in_container[0] if in_container else claim.pid
        self._file = f"{ROOT}/freezer{processes.cgroup_of(self._pid, 'freezer')}/freezer.state"
        self._frozen = "FROZEN"
        if not kernel.exists(self._file):  # only cgroup v1 has it
            self._file, self._frozen = f"{ROOT}{processes.cgroup_of(self._pid)}/cgroup.events", "frozen 1"

    def is_suspended(self) -> bool:
        return self._frozen in kernel.read(self._file) or processes.state(self._pid) == "T"
