"""A job's claim: who the job is, where it lies, what the kernel has been told, and how it has run.

store.py saves all of this. What is only observed, such as a loan, is kept elsewhere.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from ... import cpulist
from ...condor import processes
from ...placement.preferences import Preferences
from ...topology.model import Cpus
from ..support.reasons import Reason

Origin = Literal["wrapper", "found", "adopted"]  # it asked; it was found running; it was found, and then pinned
Method = Literal["none", "cpuset", "mask"]


@dataclass(frozen=True)
class Identity:
    """The job and its slot, which stay the same for as long as its starter runs."""

    starter: int
    started: int = 0  # the starter's start time, which tells it from a later process with its pid
    slot: str = ""
    slot_number: int = 0  # where its ad has it
    job: str = ""
    user: str = ""
    count: int = 0  # the slot's Cpus
    count_source: str = ""
    memory_mb: int = 0
    in_docker: bool = False
    gpus: list[str] = field(default_factory=list)  # HTCondor's ids
    gpu_addresses: list[str] = field(default_factory=list)  # PCI, of those whose place is known

    @property
    def slot_id(self) -> str:
        """The number of its static or partitionable slot."""
        in_name = re.search(r"(\d+)(_\d+)?$", self.slot)
        return str(self.slot_number or (in_name[1] if in_name else ""))


@dataclass(frozen=True)
class OwnCpus:
    """The job holds these shares, and runs on their CPUs. An unpinned job holds none."""

    cpus: list[int] = field(default_factory=list)
    shares: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class SharedHome:
    """The job shares all of these CPUs with its neighbours."""

    cpus: list[int]
    confine: str = "numa_node"  # or l3_cache


@dataclass
class Confinement:
    """What the kernel has been told about the job, or is yet to be told."""

    method: Method = "none"
    reason: str = ""  # why it has no cpuset
    reason_code: str = ""  # why it is unpinned
    cgroups: list[str] = field(default_factory=list)
    container: str = ""  # its id, once Docker has made it
    fence: list[int] = field(default_factory=list)  # all the CPUs that it has had, once those are more than its own
    inherited: list[int] = field(default_factory=list)  # the mask that HTCondor gave the job, if it gave one
    starter_mask: list[int] = field(default_factory=list)  # the starter's own, while a login has it narrowed
    memory_nodes: list[int] = field(default_factory=list)  # where its memory is bound, if it is
    quota_us: int = 0  # its cpu.max, if it has one
    masks_outdated: bool = False  # its threads' masks have yet to be set anew
    memory_must_follow: bool = False


class Phase(NamedTuple):
    """The time that a job has spent at one level of demand, and the CPU time that it used and wanted then."""

    seconds: float = 0
    used_seconds: float = 0
    wanted_seconds: float = 0


@dataclass
class Tally:
    """How a job has run so far. Times are those of the monotonic clock."""

    began: float = 0
    at: float = 0  # up to which the figures count
    told_at: float = 0  # when they last went to its history
    used_seconds: float = 0  # as the kernel's counter had it
    wanted_seconds: float = 0
    borrowed_seconds: float = 0
    peak_threads: int = 0
    peak_memory: int = 0
    remote_memory: int = 0  # at that peak
    suspended_seconds: float = 0
    # When a job restarts from a checkpoint, the kernel's counters may start again, and the time since `at` is lost.
    lost_seconds: float = 0
    used_correction: float = 0  # what to add to the kernel's counter since then
    phases: dict[int, Phase] = field(default_factory=dict)  # by their level of demand

    @property
    def seconds(self) -> float:
        """The time that the figures cover."""
        return self.at - self.began - self.suspended_seconds - self.lost_seconds


@dataclass
class Figures:
    moves: int = 0
    tally: Tally | None = None  # None if we did not see the job start
    for_history: dict[str, str | float | None] = field(default_factory=dict)  # what its starter has yet to confirm


@dataclass
class Claim:
    """Each job on the node has one claim. The claim of an unpinned job holds no CPUs."""

    identity: Identity
    pid: int  # the job's first process
    origin: Origin = "wrapper"
    preferences: Preferences = field(default_factory=Preferences)
    placement: OwnCpus | SharedHome = field(default_factory=OwnCpus)
    confinement: Confinement = field(default_factory=Confinement)
    figures: Figures = field(default_factory=Figures)

    @property
    def starter(self) -> int:
        return self.identity.starter

    @property
    def key(self) -> tuple[int, int]:
        return self.identity.starter, self.identity.started

    @property
    def cpus(self) -> list[int]:
        return self.placement.cpus

    @property
    def shares(self) -> list[int]:
        return self.placement.shares if isinstance(self.placement, OwnCpus) else []

    @property
    def has_home(self) -> bool:
        return isinstance(self.placement, SharedHome)

    @property
    def confine(self) -> str:
        """The way in which the job was pinned, as the option of that name says it."""
        return self.placement.confine if isinstance(self.placement, SharedHome) else "cpus"

    @property
    def all_cpus(self) -> Cpus:
        """The CPUs of the job's cpuset: its own, and all that it has had before."""
        return frozenset((*self.confinement.fence, *self.cpus))

    @property
    def starter_runs(self) -> bool:
        starter = processes.read(self.starter)
        return starter is not None and starter.started == self.identity.started

    def widen_fence(self, cpus: Iterable[int] = ()) -> None:
        """Keeps these CPUs and the job's present ones in its cpuset, whichever CPUs it is given later."""
        self.confinement.fence = sorted(self.all_cpus.union(cpus))

    def leave_unpinned(self, why: Reason | None) -> None:
        if why:
            self.confinement.reason, self.confinement.reason_code = why.value, why.code

    def copy(self) -> Claim:
        """Returns a claim that can be changed by itself. It shares the tally, which goes on counting for both."""
        return replace(self, confinement=replace(self.confinement), figures=replace(self.figures))

    def __str__(self) -> str:
        who, how = self.identity, self.confinement
        holding = f"CPUs {cpulist.render(self.cpus)} by {how.method}" if self.cpus else "unpinned"
        return f"job {who.job or '?'} of {who.user} in {who.slot}: {holding}{how.reason and f' ({how.reason})'}"
