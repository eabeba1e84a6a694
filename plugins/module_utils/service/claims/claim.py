"""A job's claim. All of it is stored, under these names. What is only observed, such as a loan, is kept elsewhere."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ... import cpulist
from ...condor import processes
from ...placement.preferences import Preferences
from ...placement.request import Request
from ...topology.model import Cpus
from ..support.reasons import Reason

Origin = Literal["wrapper", "found", "adopted"]  # it asked; it was found running; it was found, and then pinned
Method = Literal["none", "cpuset", "mask"]


@dataclass
class Tally:
    """How a job has run so far. Times are those of the monotonic clock."""

    began: float = 0
    at: float = 0  # up to which the figures count
    told_at: float = 0  # when they last went to its history
    used_seconds: float = 0
    wanted_seconds: float = 0
    borrowed_seconds: float = 0
    peak_threads: int = 0
    peak_memory: int = 0
    remote_memory: int = 0  # at that peak


@dataclass
class Claim:
    """Each job on the node has one claim. The claim of an unpinned job holds no CPUs."""

    starter: int
    started: int  # the starter's start time, which tells it from a later process with its pid
    pid: int  # the job's first process
    slot: str = ""
    job: str = ""
    user: str = ""
    origin: Origin = "wrapper"
    method: Method = "none"
    reason: str = ""  # why it has no cpuset
    count: int = 0
    count_source: str = ""
    shares: list[int] = field(default_factory=list)
    cpus: list[int] = field(default_factory=list)
    cgroups: list[str] = field(default_factory=list)
    memory_mb: int = 0
    memory_nodes: list[int] = field(default_factory=list)  # where it is bound, if it is
    max_sockets: int = 0
    movable: bool = False
    moves: int = 0
    memory_must_follow: bool = False
    placement: str = ""  # its CpuPlacement; unknown in a claim of 0.1
    inherited: list[int] = field(default_factory=list)  # the mask that HTCondor gave the job, if it gave one
    quota_us: int = 0  # its cpu.max, if it has one
    masks_outdated: bool = False  # its threads' masks have yet to be set anew
    reason_code: str = ""  # why it is unpinned
    in_docker: bool = False
    container: str = ""  # its id, once Docker has made it
    starter_mask: list[int] = field(default_factory=list)  # the starter's own, while a login has it narrowed
    slot_number: int = 0  # where its ad has it
    for_history: dict[str, str | float | None] = field(default_factory=dict)  # what its starter has yet to confirm
    fence: list[int] = field(default_factory=list)  # all the CPUs that it has had, once those are more than its own
    has_gpus: bool = False
    has_home: bool = False  # it shares whole NUMA nodes with its neighbours, and has no `shares`
    is_balanced: bool = False  # it is to have one CPU on each core
    tally: Tally | None = None

    @property
    def key(self) -> tuple[int, int]:
        return self.starter, self.started

    @property
    def all_cpus(self) -> Cpus:
        """The CPUs of the job's cpuset: its own, and all that it has had before."""
        return frozenset((*self.fence, *self.cpus))

    def widen_fence(self, cpus: Iterable[int] = ()) -> None:
        """Keeps these CPUs and the job's present ones in its cpuset, whichever CPUs it is given later."""
        self.fence = sorted(self.all_cpus.union(cpus))

    def request(self, within: Cpus | None = None, near: Cpus = frozenset()) -> Request:
        return self.preferences.request(self.count, self.memory_mb, within, near)

    @property
    def preferences(self) -> Preferences:
        return Preferences(self.placement, self.max_sockets, self.has_gpus, self.movable, self.is_balanced)

    @property
    def starter_runs(self) -> bool:
        starter = processes.read(self.starter)
        return starter is not None and starter.started == self.started

    @property
    def slot_id(self) -> str:
        """The number of its static or partitionable slot."""
        in_name = re.search(r"(\d+)(_\d+)?$", self.slot)
        return str(self.slot_number or (in_name[1] if in_name else ""))

    def leave_unpinned(self, why: Reason | None) -> None:
        if why:
            self.reason, self.reason_code = why.value, why.code

    def __str__(self) -> str:
        holding = f"CPUs {cpulist.render(self.cpus)} by {self.method}" if self.cpus else "unpinned"
        return f"job {self.job or '?'} of {self.user} in {self.slot}: {holding}{self.reason and f' ({self.reason})'}"
