"""Detects a suspended job. HTCondor freezes the job's cgroup, or stops its processes if it has no cgroup."""

from __future__ import annotations

from ... import kernel
from ...condor import processes
from ..cgroups.cgroup_v2 import ROOT
from ..claims import members
from ..claims.claim import Claim


class SuspensionWatch:
    """A SuspensionWatch checks one job. It remembers which file to read, since every poll checks every job."""

    def __init__(self, claim: Claim) -> None:
        in_container = members.processes_of(claim, 1) if claim.identity.in_docker else []
        self._pid = in_container[0] if in_container else claim.pid
        self._file = f"{ROOT}/freezer{processes.cgroup_of(self._pid, 'freezer')}/freezer.state"
        self._frozen = "FROZEN"
        if not kernel.exists(self._file):  # Only cgroup v1 has freezer.state.
            self._file, self._frozen = f"{ROOT}{processes.cgroup_of(self._pid)}/cgroup.events", "frozen 1"

    def is_suspended(self) -> bool:
        return self._frozen in kernel.read(self._file) or processes.state(self._pid) == "T"
