"""What the service knows of a job, and how far it can trust it."""

from __future__ import annotations

import pwd
import re
from dataclasses import dataclass
from functools import cache, cached_property

from ...condor import processes, scratch
from ...condor.classad import Ad
from ...condor.processes import Process
from ...policy import Policy
from ..cgroups import find_cgroup
from ..cgroups.cgroup_v2 import Cgroup, NoCgroup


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
            own, why = find_cgroup.of_process(process.pid, starter.pid, policy.execute_dirs), ""
            own.prove_exclusive(belongs_elsewhere)
        except NoCgroup as reason:
            own, why = None, str(reason)
        machine = scratch.read_ad(policy.execute_dirs, starter.pid, ".machine.ad")
        job = scratch.read_ad(policy.execute_dirs, starter.pid, ".job.ad")
        return cls(starter, process, uid, own, why, machine.ad, machine.trusted, job.ad)

    @property
    def user(self) -> str:
        return account(self.uid)

    @cached_property
    def slot(self) -> str:
        """From the starter's command line where it stands there, since the job cannot write that."""
        words = processes.arguments(self.starter.pid)
        named = [name for flag, name in zip(words, words[1:]) if flag in ("-a", "-slot-name") and name[:1].isalpha()]
        return _printable(named[0] if named else self.machine_ad.string("Name").partition("@")[0])

    @property
    def slot_number(self) -> int:
        """That of its static or partitionable slot. It is read from the ad, since a name's prefix may have digits."""
        number = self.machine_ad.integer("SlotID") or 0
        return number if re.search(rf"{number}(_\d+)?$", self.slot) else 0

    @property
    def id(self) -> str:
        cluster, proc = self.ad.integer("ClusterId"), self.ad.integer("ProcId")
        return "" if cluster is None else f"{cluster}.{proc or 0}"

    @property
    def asked_placement(self) -> str:
        return self.ad.string("CpuPlacement").strip().lower()

    @property
    def placement(self) -> str:
        return self.asked_placement or "compact"

    @property
    def max_sockets(self) -> int | None:
        return self.ad.integer("CpuMaxSockets") or None

    def sets(self, variable: str) -> bool:
        """Whether the submitter set this variable, or may have."""
        return not self.ad or bool(re.search(rf"(?<!\w){re.escape(variable)}=", self.environment))

    @cached_property
    def environment(self) -> str:
        """As the submit file has it."""
        return f"{self.ad.raw('Environment')} {self.ad.raw('Env')}"


def account(uid: int) -> str:
    try:
        return _name_of(uid)
    except KeyError:
        return str(uid)


@cache  # the directory service may be slow
def _name_of(uid: int) -> str:
    return pwd.getpwuid(uid).pw_name


def _printable(text: str) -> str:
    return re.sub(r"[^\w.-]", "?", text[:64], flags=re.ASCII)
