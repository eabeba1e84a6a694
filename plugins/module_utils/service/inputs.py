"""Reads the service's inputs, and notices when they change: the startds, the policy, the switch and the topology.

The switch is a file whose presence switches pinning off.
"""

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
    """Inputs knows where the service's inputs are, and what they were when it last checked.

    While the startd needs a restart to follow a new plan, the holdover is a policy that fits its present slots. It
    applies in place of the new policy for as long as that startd runs.
    """

    def __init__(
        self, policy_file: str, holdover_file: str, switch_file: str, sysroot: str, startd_pid: int | None = None
    ) -> None:
        self._policy_file, self._holdover_file, self.sysroot = policy_file, holdover_file, sysroot
        self._switch_file, self._startd_pid = switch_file, startd_pid
        self._seen: object = None
        self._daemons: set[int] = set()  # the master's children at the time when `startds` was listed
        self.startds: list[Process] = []  # The main startd comes first.

    def changed(self) -> bool:
        """Returns whether the main startd, the online CPUs or a policy file has changed since the last call.

        It first brings `startds` up to date.
        """
        self._update_startds()
        online = kernel.read(os.path.join(self.sysroot, "sys/devices/system/cpu/online"))
        main = [startd.pid for startd in self.startds[:1]]
        before = self._seen
        self._seen = [main, online, files.change_marker(self._policy_file), files.change_marker(self._holdover_file)]
        return before != self._seen

    def read(self) -> tuple[Topology, Policy]:
        """Returns the topology and the policy in force, which is the holdover for as long as its startd runs."""
        policy = _read_policy(self._policy_file)
        if self.startds and kernel.exists(self._holdover_file):
            holdover = _read_policy(self._holdover_file)
            policy = holdover if holdover.startd_pid == self.startds[0].pid else policy
        return self.topology(), policy

    def is_switched_off(self) -> bool:
        """Returns whether the file exists that switches pinning off."""
        return files.change_marker(self._switch_file) is not None

    def topology(self) -> Topology:
        return sysfs.read(self.sysroot)

    def forget(self) -> None:
        """Makes the next call of `changed` return True, so that a read that failed is tried again."""
        self._seen = None

    def _update_startds(self) -> None:
        """Lists the startds anew, if the main one has gone or the master's children have changed."""
        known = self.startds[0] if self.startds and self.startds[0].alive else None
        if known and (self._startd_pid or processes.child_pids(known.parent) == self._daemons):
            return
        startd = known or (processes.read(self._startd_pid) if self._startd_pid else processes.find_startd())
        daemons = processes.children(startd.parent) if startd else []
        self.startds = processes.startds_of_same_master(startd) if startd else []
        # A daemon that the master has only just forked does not bear its own name yet.
        self._daemons = {daemon.pid for daemon in daemons if daemon.name != "condor_master"}


def _read_policy(path: str) -> Policy:
    try:
        return Policy.loads(Path(path).read_text())
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
