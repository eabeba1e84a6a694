"""Finds a slot's `Cpus` in the quickest source that its job cannot write."""

from __future__ import annotations

import os
import subprocess
import time
from typing import NamedTuple

from ... import log
from ...condor import classad, processes, scratch, startd, tools
from ...condor.processes import Process
from ...policy import Policy
from ..support.pending_io import IoWatcher, NotYet, PendingIo
from .job import Job

# The cpu.weight of a larger slot would be past the kernel's maximum, so it stays at the weight of one CPU.
MAX_WEIGHT_CPUS = 100
STARTD_TIMEOUT_SECONDS = 1.0
STARTD_RETRY_SECONDS = 30.0
UNVERIFIED = "unverified ad"
UNKNOWN = "unknown"


class _StartdQuery(NamedTuple):
    """A _StartdQuery is a condor_status that is still running."""

    output: PendingIo
    process: subprocess.Popen[bytes]
    deadline: float


class SlotSizes:
    """SlotSizes finds the size of each job's slot, and keeps the startd's last answer about all slots."""

    def __init__(self, io_watcher: IoWatcher) -> None:
        self._io_watcher = io_watcher
        self._from_startd: dict[str, int] = {}
        self._starters_covered: set[tuple[int, int]] = set()
        self._query: _StartdQuery | None = None
        self._retry_at = 0.0

    def of(self, job: Job, main_startd: Process, policy: Policy, capacity: int) -> tuple[int, str]:
        """Returns the `Cpus` of the job's slot, and the name of the source that gave the number.

        The sources are, in order: the cgroup's cpu.weight, a machine ad that the job cannot have written, and the main
        startd. Failing those, the number in the job's machine ad is used, up to `capacity`. If the job's scratch
        directory cannot be found either, the result is 1 and UNKNOWN.

        Raises NotYet while the startd is being asked.
        """
        in_ad = job.machine_ad.integer("Cpus") or 1
        from_weight = (job.cgroup.weight if job.cgroup else 0) // 100
        # A slot of more than MAX_WEIGHT_CPUS also has the weight of one CPU. So that weight is used only if there is no
        # trusted ad, and the slot does not seem to be so large.
        if from_weight > 1 or (from_weight and min(in_ad, capacity) <= MAX_WEIGHT_CPUS and not job.machine_ad_trusted):
            return from_weight, "cpu.weight"
        if job.machine_ad_trusted:
            return in_ad, "ad"
        if job.starter.parent == main_startd.pid and (counted := self._size_from_startd(job, main_startd, policy)):
            return counted, "startd"
        if not job.machine_ad and not scratch.exists(policy.execute_dirs, job.starter.pid):
            return 1, UNKNOWN
        return min(in_ad, capacity), UNVERIFIED

    def _size_from_startd(self, job: Job, daemon: Process, policy: Policy) -> int | None:
        """Returns the slot's `Cpus` according to the startd, or None if it gives none. Raises NotYet while it is asked.

        One answer serves every starter that ran when it was asked for, so a burst of jobs costs few queries.
        """
        if job.starter[:2] in self._starters_covered:
            return self._from_startd.get(job.slot)
        if self._query and time.monotonic() > self._query.deadline:
            self._io_watcher.end(self._query.output)
            self._query.process.kill()
            self._query.process.wait()
            self._give_up(f"it did not answer within {STARTD_TIMEOUT_SECONDS:g} s")
        if not self._query and time.monotonic() >= self._retry_at:
            try:
                self._start_query(daemon, policy)
            except (tools.CondorError, OSError) as error:
                self._give_up(str(error))
        if self._query:
            raise NotYet(self._query.output)
        return None

    def _start_query(self, daemon: Process, policy: Policy) -> None:
        """Starts a condor_status that asks the startd for the sizes of all slots, and does not wait for it."""
        running, output = {starter[:2] for starter in processes.starters(daemon)}, bytearray()
        arguments = startd.query(policy.startd_address_file, ["Name", "Cpus"])
        tool = tools.start("condor_status", *arguments, directory=policy.condor_bin)
        assert tool.stdout

        def read(pipe: int = tool.stdout.fileno()) -> bool:
            """Reads the next part of the answer, and returns whether more is to come."""
            output.extend(part := os.read(pipe, 65536))
            if not part and tool.wait():
                self._give_up(output.decode(errors="replace").strip())
            elif not part:
                ads = classad.split(output.decode(errors="replace"))
                self._from_startd = {ad.string("Name").partition("@")[0]: ad.integer("Cpus") or 0 for ad in ads}
                self._starters_covered, self._query = running, None
            return bool(part)

        pending = self._io_watcher.start(tool.stdout, read)
        self._query = _StartdQuery(pending, tool, time.monotonic() + STARTD_TIMEOUT_SECONDS)

    def _give_up(self, cause: str) -> None:
        """Logs why the query failed, and leaves the startd alone for a while."""
        log.warning(f"the startd cannot confirm slot sizes: {cause}")
        self._query, self._retry_at = None, time.monotonic() + STARTD_RETRY_SECONDS
