"""Watches what else runs on the machine. A measurement must neither disturb other work nor be disturbed by it."""

from __future__ import annotations

import os
import time

from ...condor import processes
from ...condor.processes import Process

NAMED = 3  # A message names at most this many processes.


class Busy(ValueError):
    """This error means that something else is running on the machine. `cause` says what."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"this machine is not idle: {cause}")
        self.cause = cause


class OtherProcesses:
    """Watches the other processes on the machine, from the moment that this object is made."""

    def __init__(self, cpus: int) -> None:
        if not processes.read(1):
            raise ValueError("/proc hides other users' processes here, so a job could go unseen; run this as root")
        self._allowance = 0.2 + cpus / 100  # The daemons of an idle node may use this many CPUs.
        startd = processes.find_startd()
        self._startds = processes.startds_of_same_master(startd) if startd else []
        self._since, self._before = time.monotonic(), _cpu_seconds()

    def check_for_jobs(self) -> None:
        """Raises `Busy` if HTCondor is running a job.

        The check is cheap, and it also sees a job that only sleeps or is still fetching its files.
        """
        if starters := [starter for startd in self._startds for starter in processes.starters(startd)]:
            programs = [_named(job) for starter in starters for job in processes.launched_by(starter)[:1] or [starter]]
            more = f" and {len(programs) - NAMED} more" if len(programs) > NAMED else ""
            raise Busy(f"HTCondor is running {', '.join(programs[:NAMED])}{more}")

    def check_for_load(self) -> None:
        """Raises `Busy` if, since the watch began, the other processes have used more CPU than idle daemons would.

        When a process ends, its parent's count gains all its CPU time. So only the sum over all processes is
        compared, from which the time used before the watch began drops out.
        """
        now, seconds = _cpu_seconds(), time.monotonic() - self._since
        cpus = (sum(now.values()) - sum(self._before.values())) / seconds
        if cpus > self._allowance:
            used = {pid: (total - self._before.get(pid, 0)) / seconds for pid, total in now.items()}
            busiest = sorted((pid for pid in used if used[pid] > cpus / 50), key=used.__getitem__, reverse=True)
            names = [_named(process) for process in map(processes.read, busiest[:NAMED]) if process]
            raise Busy(f"other programs are using {cpus:.1f} CPUs" + (f": {', '.join(names)}" if names else ""))


def _cpu_seconds() -> dict[int, float]:
    """Returns the CPU time of every other process, with that of its ended children, by pid.

    Kernel threads are left out, because they also work for the measured job, for example by moving its pages. They are
    recognised by their empty command line.
    """
    pids = (process.pid for process in processes.everything() if process.pid != os.getpid())
    return {pid: processes.cpu_seconds(pid) for pid in pids if any(processes.arguments(pid, 256))}


def _named(process: Process) -> str:
    """Returns the process's name and pid, for a message."""
    return f"{process.name} (pid {process.pid})"
