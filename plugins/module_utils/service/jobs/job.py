"""Gathers what the service knows of a job, and how far that can be trusted."""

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
    """A Job is what can be read about a running job: its processes, its cgroup and its two ads."""

    starter: Process
    process: Process
    uid: int
    cgroup: Cgroup | None
    why_no_cgroup: str
    machine_ad: Ad
    machine_ad_trusted: bool  # The job cannot have written the machine ad.
    ad: Ad
    in_docker: bool = False  # If so, `process` only asks on the job's behalf, and Docker will make its cgroup.

    @classmethod
    def inspect(cls, starter: Process, process: Process, uid: int, policy: Policy) -> Job:
        """Returns the job that `process` belongs to, with its cgroup and the ads from its scratch directory.

        If the job has no cgroup of its own, `cgroup` is None and `why_no_cgroup` says why. Under cgroup v2, this also
        enables the cpuset controller for the job's cgroup.
        """

        def belongs_elsewhere(pid: int) -> bool:
            """Returns whether the process belongs to another job, or to HTCondor's daemons."""
            owner = starter if pid == process.pid else processes.starter_above(processes.read(pid), [starter.parent])
            return owner.pid != starter.pid if owner else processes.real_uid(pid) in processes.daemon_uids()

        cgroup: Cgroup | None
        try:
            cgroup, why = find_cgroup.of_process(process.pid, starter.pid, policy.execute_dirs), ""
            cgroup.require_exclusive(belongs_elsewhere)
        except NoCgroup as reason:
            cgroup, why = None, str(reason)
        machine = scratch.read_ad(policy.execute_dirs, starter.pid, ".machine.ad")
        job = scratch.read_ad(policy.execute_dirs, starter.pid, ".job.ad")
        return cls(starter, process, uid, cgroup, why, machine.ad, machine.trusted, job.ad)

    @property
    def user(self) -> str:
        return account(self.uid)

    @cached_property
    def slot(self) -> str:
        """Returns the slot's name, if possible from the starter's command line, since the job cannot write that."""
        words = processes.arguments(self.starter.pid)
        named = [name for flag, name in zip(words, words[1:]) if flag in ("-a", "-slot-name") and name[:1].isalpha()]
        return _sanitized_slot_name(named[0] if named else self.machine_ad.string("Name").partition("@")[0])

    @property
    def slot_number(self) -> int:
        """Returns the machine ad's SlotID, or 0 if the slot's name does not confirm it.

        For example, "slot2" and "slot2_7" both confirm a SlotID of 2. The name alone cannot give the number, since its
        prefix may end in digits.
        """
        number = self.machine_ad.integer("SlotID") or 0
        return number if re.search(rf"{number}(_\d+)?$", self.slot) else 0

    @property
    def id(self) -> str:
        """Returns the job's id as "cluster.proc", or "" if its ad has none."""
        cluster, proc = self.ad.integer("ClusterId"), self.ad.integer("ProcId")
        return "" if cluster is None else f"{cluster}.{proc or 0}"

    @property
    def asked_placement(self) -> str:
        """Returns the job's CpuPlacement in lower case, or "" if it has none."""
        return self.ad.string("CpuPlacement").strip().lower()

    @property
    def placement(self) -> str:
        """Returns the job's CpuPlacement, or "compact" if it has none."""
        return self.asked_placement or "compact"

    @property
    def max_sockets(self) -> int | None:
        """Returns the most sockets that the job asks to lie on, or None if its CpuMaxSockets is unset or 0."""
        return self.ad.integer("CpuMaxSockets") or None

    def sets(self, variable: str) -> bool:
        """Returns whether the submitter set this environment variable. Without the job's ad, the answer is yes."""
        return not self.ad or bool(re.search(rf"(?<!\w){re.escape(variable)}=", self.environment))

    @cached_property
    def environment(self) -> str:
        """Returns the unparsed attributes Environment and Env of the job's ad, joined by a space."""
        return f"{self.ad.raw('Environment')} {self.ad.raw('Env')}"


def account(uid: int) -> str:
    """Returns the name of the account with this uid, or the uid as text if it has no name."""
    try:
        return _cached_account_name(uid)
    except KeyError:
        return str(uid)


@cache  # The directory service may be slow.
def _cached_account_name(uid: int) -> str:
    """Returns the account's name. It raises KeyError if there is none, so that a miss is not cached."""
    return pwd.getpwuid(uid).pw_name


def _sanitized_slot_name(text: str) -> str:
    """Returns the first 64 characters of the text, with "?" for each that does not belong in a slot's name."""
    return re.sub(r"[^\w.-]", "?", text[:64], flags=re.ASCII)
