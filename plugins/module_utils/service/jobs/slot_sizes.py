"""Finds a slot's `Cpus` in the quickest source that its job cannot write."""

from __future__ import annotations

import os
import subprocess
import time

from ... import log
from ...condor import classad, processes, scratch, startd, tools
from ...condor.processes import Process
from ...policy import Policy
from ..support.errands import Errand, Errands, NotYet
from .job import Job

# The cpu.weight of a larger slot would be past the kernel's maximum, so it stays at the weight of one CPU.
MAX_WEIGHT_CPUS = 100
STARTD_PATIENCE_SECONDS = 1.0
STARTD_REST_SECONDS = 30.0
UNVERIFIED = "unverified ad"
UNKNOWN = "unknown"


class SlotSizes:
    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._from_startd: dict[str, int] = {}
        self._starters_then: set[tuple[int, int]] = set()
        self._query: tuple[Errand, subprocess.Popen[bytes], float] | None = None  # with its deadline
        self._resting_until = 0.0

    def of(self, job: Job, main_startd: Process, policy: Policy, capacity: int) -> tuple[int, str]:
        """The count, and its source. Raises NotYet while the startd is being asked."""
        claimed = job.machine_ad.integer("Cpus") or 1
        weighed = (job.cgroup.weight if job.cgroup else 0) // 100
        if weighed > 1 or (weighed and min(claimed, capacity) <= MAX_WEIGHT_CPUS and not job.machine_ad_trusted):
            return weighed, "cpu.weight"
        if job.machine_ad_trusted:
            return claimed, "ad"
        if job.starter.parent == main_startd.pid and (counted := self._by_startd(job, main_startd, policy)):
            return counted, "startd"
        if not job.machine_ad and not scratch.exists(policy.execute_dirs, job.starter.pid):
            return 1, UNKNOWN
        return min(claimed, capacity), UNVERIFIED

    def _by_startd(self, job: Job, daemon: Process, policy: Policy) -> int | None:
        """One answer serves every starter that ran when it was asked for, so a burst of jobs costs few queries."""
        if job.starter[:2] in self._starters_then:
            return self._from_startd.get(job.slot)
        if self._query and time.monotonic() > self._query[2]:
            self._errands.end(self._query[0])
            self._query[1].kill()
            self._query[1].wait()
            self._give_up(f"it did not answer within {STARTD_PATIENCE_SECONDS:g} s")
        if not self._query and time.monotonic() >= self._resting_until:
            try:
                self._ask(daemon, policy)
            except (tools.CondorError, OSError) as error:
                self._give_up(str(error))
        if self._query:
            raise NotYet(self._query[0])
        return None

    def _ask(self, daemon: Process, policy: Policy) -> None:
        running, output = {starter[:2] for starter in processes.starters(daemon)}, bytearray()
        arguments = startd.query(policy.startd_address_file, ["Name", "Cpus"])
        tool = tools.start("condor_status", *arguments, directory=policy.condor_bin)
        assert tool.stdout

        def read(pipe: int = tool.stdout.fileno()) -> bool:
            output.extend(part := os.read(pipe, 65536))
            if not part and tool.wait():
                self._give_up(output.decode(errors="replace").strip())
            elif not part:
                ads = classad.split(output.decode(errors="replace"))
                self._from_startd = {ad.string("Name").partition("@")[0]: ad.integer("Cpus") or 0 for ad in ads}
                self._starters_then, self._query = running, None
            return bool(part)

        self._query = self._errands.start(tool.stdout, read), tool, time.monotonic() + STARTD_PATIENCE_SECONDS

    def _give_up(self, cause: str) -> None:
        log.warning(f"the startd cannot confirm slot sizes: {cause}")
        self._query, self._resting_until = None, time.monotonic() + STARTD_REST_SECONDS
