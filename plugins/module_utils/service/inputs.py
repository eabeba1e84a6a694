"""The service's inputs, read again whenever they change: the startds, the policy, the switch and the topology."""

from __future__ import annotations

import os
from pathlib import Path

from .. import files, kernel
from ..condor import processes
from ..condor.processes import Process
from ..policy import Policy
from ..topology import sysfs
from ..topology.model import Topology


class Inputs:
    def __init__(
        self, policy_file: str, holdover_file: str, switch_file: str, sysroot: str, startd_pid: int | None = None
    ) -> None:
        self._policy_file, self._holdover_file, self.sysroot = policy_file, holdover_file, sysroot
        self._switch_file, self._startd_pid = switch_file, startd_pid
        self._seen: object = None
        self._daemons: set[int] = set()  # the master's children, when `startds` was made
        self.startds: list[Process] = []  # the main one first

    def changed(self) -> bool:
        """Since the last call."""
        self._follow_startds()
        online = kernel.read(os.path.join(self.sysroot, "sys/devices/system/cpu/online"))
        main = [startd.pid for startd in self.startds[:1]]
        before, self._seen = (
            self._seen,
            (main, online, files.version(self._policy_file), files.version(self._holdover_file)),
        )
        return before != self._seen

    def read(self) -> tuple[Topology, Policy]:
        policy = _policy_in(self._policy_file)
        if self.startds and kernel.exists(self._holdover_file):
            holdover = _policy_in(self._holdover_file)
            policy = holdover if holdover.startd_pid == self.startds[0].pid else policy
        return self.topology(), policy

    def is_switched_off(self) -> bool:
        return files.version(self._switch_file) is not None

    def topology(self) -> Topology:
        return sysfs.read(self.sysroot)

    def forget(self) -> None:
        """Count as changed, after a read that failed."""
        self._seen = None

    def _follow_startds(self) -> None:
        known = self.startds[0] if self.startds and self.startds[0].alive else None
        if known and (self._startd_pid or processes.child_pids(known.parent) == self._daemons):
            return
        startd = known or (processes.read(self._startd_pid) if self._startd_pid else processes.find_startd())
        daemons = processes.children(startd.parent) if startd else []
        self.startds = processes.startds_beside(startd) if startd else []
        # A daemon that the master has only just forked does not bear its own name yet.
        self._daemons = {daemon.pid for daemon in daemons if daemon.name != "condor_master"}


def _policy_in(path: str) -> Policy:
    try:
        return Policy.loads(Path(path).read_text())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
