"""Defines a job's claim: which job it is, which CPUs it has, what is set in the kernel for it, and how it has run.

store.py saves all of this, under the fields' names. What ends with the service, such as a loan of CPUs, is kept in
registry.py.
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

# A job either asked for CPUs through the "wrapper", was "found" running, or was found and then pinned ("adopted").
Origin = Literal["wrapper", "found", "adopted"]
# A job is held on its CPUs by a cgroup's cpuset, or only by an affinity mask, which the job can widen.
Method = Literal["none", "cpuset", "mask"]


@dataclass(frozen=True)
class Identity:
    """An Identity names a job and its slot, which stay the same for as long as the job's starter runs."""

    starter: int  # the pid of its condor_starter
    started: int = 0  # the starter's start time, which distinguishes it from a later process with its pid
    slot: str = ""
    slot_number: int = 0  # the machine ad's SlotID, or 0 if that is unknown
    job: str = ""
    user: str = ""
    count: int = 0  # the slot's Cpus
    count_source: str = ""  # where jobs/slot_sizes.py found `count`
    memory_mb: int = 0
    in_docker: bool = False
    gpus: list[str] = field(default_factory=list)  # HTCondor's ids
    gpu_addresses: list[str] = field(default_factory=list)  # the GPUs' PCI addresses, as far as they are known

    @property
    def slot_id(self) -> str:
        """Returns the number of the job's static or partitionable slot, or "" if that is unknown."""
        in_name = re.search(r"(\d+)(_\d+)?$", self.slot)
        return str(self.slot_number or (in_name[1] if in_name else ""))


@dataclass(frozen=True)
class OwnCpus:
    """A job with this placement has CPUs of its own. For an unpinned job, both lists are empty.

    A unit is what the allocator hands out: a hardware thread, or a whole core. A share is one slot CPU's part of a
    unit, and an oversubscribed unit has several. `shares` names the unit of each share that the job holds.
    """

    cpus: list[int] = field(default_factory=list)
    shares: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class SharedHome:
    """A job with this placement shares all the CPUs of its home with its neighbours.

    A home is one or more NUMA nodes or L3 caches.
    """

    cpus: list[int]
    confine: str = "numa_node"  # or l3_cache


@dataclass
class Confinement:
    """A Confinement holds the settings that the kernel has for a job, or is yet to be given.

    The fence is all the CPUs that the job has ever had. Its cpuset keeps them, and enforce/enforcement.py says why.
    `fence` stays empty until the job moves, borrows, or may otherwise have seen more CPUs than its own.
    """

    method: Method = "none"
    reason: str = ""  # why the job has no cpuset
    reason_code: str = ""  # why the job is unpinned
    cgroups: list[str] = field(default_factory=list)
    container: str = ""  # the container's id, once Docker has made it
    fence: list[int] = field(default_factory=list)
    inherited: list[int] = field(default_factory=list)  # the mask that HTCondor gave the job, if it gave one
    starter_mask: list[int] = field(default_factory=list)  # the starter's usual mask, while narrowed for a login
    memory_nodes: list[int] = field(default_factory=list)  # the NUMA nodes that its memory is bound to, if any
    quota_us: int = 0  # its cpu.max, if it has one
    masks_outdated: bool = False  # The masks of the job's threads have yet to be set anew.
    memory_must_follow: bool = False  # The job has moved to other NUMA nodes, and its memory has yet to migrate.


class Phase(NamedTuple):
    """A Phase sums a job's time at one level of demand, and the CPU time that it used and wanted meanwhile.

    A job's demand is the CPUs that it wants: those that it uses, plus those that its threads wait for.
    """

    seconds: float = 0
    used_seconds: float = 0
    wanted_seconds: float = 0


@dataclass
class Tally:
    """A Tally sums up how a job has run so far. Its points in time are those of the monotonic clock."""

    began: float = 0
    at: float = 0  # the time up to which the sums count
    told_at: float = 0  # when the figures were last published to the job's history
    used_seconds: float = 0  # the last reading of the kernel's counter of the job's CPU time
    wanted_seconds: float = 0
    borrowed_seconds: float = 0
    peak_threads: int = 0
    peak_memory: int = 0
    remote_memory: int = 0  # bytes on other NUMA nodes than the job's, when its memory peaked
    suspended_seconds: float = 0
    # When a job restarts from a checkpoint, the kernel's counters may start again, and the time since `at` is lost.
    lost_seconds: float = 0
    used_correction: float = 0  # what to add to `used_seconds` for the time before such restarts
    phases: dict[int, Phase] = field(default_factory=dict)  # by their level of demand

    @property
    def seconds(self) -> float:
        """Returns the length of time that the sums cover, which leaves out suspensions and time lost to restarts."""
        return self.at - self.began - self.suspended_seconds - self.lost_seconds


@dataclass
class Figures:
    """The Figures are what is counted and measured about a job, for its history."""

    moves: int = 0
    tally: Tally | None = None  # None if we did not see the job start
    for_history: dict[str, str | float | None] = field(default_factory=dict)  # attributes not yet acknowledged


@dataclass
class Claim:
    """A Claim is the service's record of one running job and its CPUs. It has nothing to do with HTCondor's claims.

    Each job on the node has one claim. The claim of an unpinned job holds no CPUs.
    """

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
        """Returns the starter's pid and start time, which identify the job even if the pid is used again."""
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
        """Returns the value of the option `confine` under which the job was pinned."""
        return self.placement.confine if isinstance(self.placement, SharedHome) else "cpus"

    @property
    def cpuset_cpus(self) -> Cpus:
        """Returns the CPUs of the job's cpuset: its own, and all that it has had before."""
        return frozenset((*self.confinement.fence, *self.cpus))

    @property
    def starter_runs(self) -> bool:
        """Returns whether the job's starter still runs. Another process with the same pid does not count."""
        starter = processes.read(self.starter)
        return starter is not None and starter.started == self.identity.started

    def widen_fence(self, cpus: Iterable[int] = ()) -> None:
        """Keeps these CPUs and the job's present ones in its cpuset, whichever CPUs it is given later."""
        self.confinement.fence = sorted(self.cpuset_cpus.union(cpus))

    def leave_unpinned(self, why: Reason | None) -> None:
        """Notes why the job is left unpinned. Does nothing if `why` is None."""
        if why:
            self.confinement.reason, self.confinement.reason_code = why.value, why.code

    def copy(self) -> Claim:
        """Returns a copy whose fields can be set independently. The tally is shared, and goes on counting for both."""
        return replace(self, confinement=replace(self.confinement), figures=replace(self.figures))

    def __str__(self) -> str:
        who, how = self.identity, self.confinement
        holding = f"CPUs {cpulist.render(self.cpus)} by {how.method}" if self.cpus else "unpinned"
        reason = f" ({how.reason})" if how.reason else ""
        return f"job {who.job or '?'} of {who.user} in {who.slot}: {holding}{reason}"
