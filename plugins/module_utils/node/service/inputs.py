"""The service's inputs, read again whenever they change: the startd, the policy and the topology."""

from __future__ import annotations

import os
from pathlib import Path

from ...condor import processes
from ...condor.processes import Process
from ...policy import Policy
from ...topology import sysfs
from ...topology.model import Topology


class Inputs:
    def __init__(self, policy_file: str, holdover_file: str, sysroot: str, startd_pid: int | None = None) -> None:
        self._policy_file, self._holdover_file, self.sysroot = policy_file, holdover_file, sysroot
        self._startd_pid = startd_pid
        self._seen: object = None
        self.startd: Process | None = None

    def changed(self) -> bool:
        """Since the last call."""
        if not (self.startd and self.startd.alive):
            self.startd = processes.read(self._startd_pid) if self._startd_pid else processes.find_startd()
        online = processes.contents(os.path.join(self.sysroot, "sys/devices/system/cpu/online"))
        before, self._seen = (
            self._seen,
            (self.startd, online, _version(self._policy_file), _version(self._holdover_file)),
        )
        return before != self._seen

    def read(self) -> tuple[Topology, Policy]:
        policy = Policy.loads(Path(self._policy_file).read_text())
        if self.startd and os.path.exists(self._holdover_file):
            holdover = Policy.loads(Path(self._holdover_file).read_text())
            policy = holdover if holdover.startd_pid == self.startd.pid else policy
        return sysfs.read(self.sysroot), policy

    def forget(self) -> None:
        """Count as changed, after a read that failed."""
        self._seen = None


def _version(path: str) -> tuple[int, int] | None:
    try:
        file = os.stat(path)
    except FileNotFoundError:
        return None
    return file.st_ino, file.st_mtime_ns
