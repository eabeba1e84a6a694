"""What the service knows of a job, and how far it can trust it."""

from __future__ import annotations

import pwd
import re
import time
from dataclasses import dataclass
from functools import cache, cached_property

from ... import log
from ...condor import processes, scratch, startd, tools
from ...condor.classad import Ad
from ...condor.processes import Process
from ...policy import Policy
from . import cgroups
from .cgroup import Cgroup, NoCgroup

MAX_WEIGHT_CPUS = 100  # a larger slot's weight is past the kernel's maximum, and stays at one CPU's
STARTD_PATIENCE_SECONDS = 1.0
STARTD_REST_SECONDS = 30.0
UNVERIFIED = "unverified ad"
UNKNOWN = "unknown"


@dataclass(frozen=True)
class Job:
    starter: Process
    process: Process
    uid: int
    cgroup: Cgroup | None
    why_no_cgroup: str
    machine_ad: Ad
    machine_ad_trusted: bool
    ad: Ad
    in_docker: bool = False  # `process` only asks for it, and Docker will make its cgroup

    @classmethod
    def inspect(cls, starter: Process, process: Process, uid: int, policy: Policy) -> Job:
        def belongs_elsewhere(pid: int) -> bool:
            owner = starter if pid == process.pid else processes.starter_above(processes.read(pid), [starter.parent])
            return owner.pid != starter.pid if owner else processes.real_uid(pid) in processes.daemon_uids()

        own: Cgroup | None
        try:
            own, why = cgroups.of_process(process.pid, starter.pid, policy.execute_dirs), ""
            own.prove_exclusive(belongs_elsewhere)
        except NoCgroup as reason:
            own, why = None, str(reason)
        machine = scratch.read_ad(policy.execute_dirs, starter.pid, ".machine.ad")
        job = scratch.read_ad(policy.execute_dirs, starter.pid, ".job.ad")
        return cls(starter, process, uid, own, why, machine.ad, machine.trusted, job.ad)

    @property
    def user(self) -> str:
        try:
            return _account(self.uid)
        except KeyError:
            return str(self.uid)

    @cached_property
    def slot(self) -> str:
        """From the starter's command line where it stands there, since the job cannot write that."""
        words = processes.arguments(self.starter.pid)
        named = [name for flag, name in zip(words, words[1:]) if flag in ("-a", "-slot-name") and name[:1].isalpha()]
        return _printable(named[0] if named else self.machine_ad.string("Name").partition("@")[0])

    @property
    def id(self) -> str:
        cluster, proc = self.ad.integer("ClusterId"), self.ad.integer("ProcId")
        return "" if cluster is None else f"{cluster}.{proc or 0}"

    @property
    def placement(self) -> str:
        return self.ad.string("CpuPlacement").strip().lower() or "compact"

    @property
    def max_sockets(self) -> int | None:
        return self.ad.integer("CpuMaxSockets") or None

    def sets(self, variable: str) -> bool:
        """Whether the submitter set this variable, or may have."""
        environment = f"{self.ad.raw('Environment')} {self.ad.raw('Env')}"
        return not self.ad or bool(re.search(rf"(?<!\w){re.escape(variable)}=", environment))


class SlotSizes:
    """Finds a slot's `Cpus` in the quickest source that its job cannot write."""

    def __init__(self) -> None:
        self._from_startd: dict[str, int] = {}
        self._starters_then: set[tuple[int, int]] = set()
        self._resting_until = 0.0

    def of(self, job: Job, main_startd: Process, policy: Policy, capacity: int) -> tuple[int, str]:
        """The count, and its source."""
        claimed = job.machine_ad.integer("Cpus") or 1
        weighed = (job.cgroup.weight if job.cgroup else 0) // 100
        if weighed > 1 or (weighed and min(claimed, capacity) <= MAX_WEIGHT_CPUS and not job.machine_ad_trusted):
            return weighed, "cpu.weight"
        if job.machine_ad_trusted:
            return claimed, "ad"
        if job.starter.parent == main_startd.pid and (counted := self._ask_startd(job, main_startd, policy)):
            return counted, "startd"
        if not job.machine_ad and not scratch.exists(policy.execute_dirs, job.starter.pid):
            return 1, UNKNOWN
        return min(claimed, capacity), UNVERIFIED

    def _ask_startd(self, job: Job, daemon: Process, policy: Policy) -> int | None:
        """One answer serves every starter that ran when it was given, so a burst of jobs costs few queries."""
        if job.starter[:2] not in self._starters_then:
            if time.monotonic() < self._resting_until:
                return None
            running = {starter[:2] for starter in processes.starters(daemon)}
            try:
                ads = startd.slot_ads(
                    policy.startd_address_file, ["Name", "Cpus"], policy.condor_bin, STARTD_PATIENCE_SECONDS
                )
            except (tools.CondorError, OSError) as error:
                log.warning(f"the startd cannot confirm slot sizes: {error}")
                self._resting_until = time.monotonic() + STARTD_REST_SECONDS
                return None
            self._from_startd = {ad.string("Name").partition("@")[0]: ad.integer("Cpus") or 0 for ad in ads}
            self._starters_then = running
        return self._from_startd.get(job.slot)


@cache  # the directory service may be slow
def _account(uid: int) -> str:
    return pwd.getpwuid(uid).pw_name


def _printable(text: str) -> str:
    return re.sub(r"[^\w.-]", "?", text[:64], flags=re.ASCII)
