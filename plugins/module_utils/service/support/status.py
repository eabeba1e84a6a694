"""A node's state, as the service tells it. Its JSON is what `corepin status --json` prints, in format 1.

A field has a default where an earlier release's JSON lacks it. docs/formats.md describes the fields.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from enum import IntEnum
from typing import Any, NamedTuple

from ...topology.model import Topology
from .counters import Counters
from .reasons import BY_CHOICE

FORMAT = 1
WAITING = 0.25  # A job that waits this much for each of its CPUs is held back.
# What a job shares with its neighbours, under each way to pin that gives it a home.
HOMES = {"numa_node": "NUMA node", "l3_cache": "L3 cache"}


class Level(IntEnum):
    """The exit status of a Nagios plugin."""

    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


class Problem(NamedTuple):
    level: Level
    code: str
    message: str


@dataclass(frozen=True)
class Usage:
    """What a job did in half a second. Four busy threads on one CPU use 1 and wait for 3."""

    used: float = 0
    waiting: float = 0
    runnable: int = 0
    remote_memory: float | None = None
    strays: int = 0


@dataclass(frozen=True)
class JobStatus:
    slot: str
    job: str
    user: str
    starter: int
    slot_cpus: int
    slot_cpus_source: str
    pinned: bool
    method: str
    reason: str
    reason_code: str
    origin: str
    cpus: list[int]
    borrowed_cpus: list[int]
    split: bool
    shares: list[int]
    numa_nodes: list[int]
    memory_nodes: list[int]
    quota: float | None
    cgroups: list[str]
    moves: int
    overloaded: bool
    fence_cpus: list[int] = field(default_factory=list)
    confine: str = "cpus"
    memory_mb: int = 0
    for_memory: bool = False
    l3_caches: list[int] = field(default_factory=list)
    split_caches: bool = False
    gpus: list[str] = field(default_factory=list)
    beside_gpus: bool | None = None
    figures: dict[str, Any] = field(default_factory=dict)  # of its run so far, under their names in its history
    usage: Usage | None = None

    @property
    def has_home(self) -> bool:
        return self.confine != "cpus"

    @property
    def state(self) -> str:
        """Whether the job is "pinned", "unpinned", or "exempt" by its own or the admin's choice."""
        return "pinned" if self.pinned else "exempt" if self.reason_code in BY_CHOICE else "unpinned"

    @property
    def size(self) -> int:
        """The number of CPUs that the job can count on. One that shares a home runs on more than that."""
        return max(min(len(self.cpus), self.slot_cpus) if self.has_home else len(self.cpus), 1)

    @property
    def place_remarks(self) -> list[str]:
        """What status and the report say of where the job lies, besides its CPUs and NUMA nodes."""
        nearness = {True: "beside its", False: "far from its", None: "has"}[self.beside_gpus]
        remarks = {
            f"shares its {HOMES.get(self.confine)}": self.pinned and self.has_home,
            "split": self.pinned and self.split,
            "split over caches": self.pinned and self.split_caches and not self.split,
            f"{nearness} {'GPUs' if len(self.gpus) > 1 else 'GPU'} {', '.join(self.gpus)}": self.gpus,
        }
        return [remark for remark, applies in remarks.items() if applies]

    @property
    def is_waiting(self) -> bool:
        return bool(self.usage and self.usage.waiting >= WAITING * self.size)


@dataclass(frozen=True)
class NodeStatus:
    version: str
    topology: Topology
    job_cpus: list[int]
    oversubscription: int
    unit_sizes: dict[str, list[int]]
    lend_cpus: str
    unit: str
    capacity: int
    free: int
    restart_owed: bool
    free_in_one_node: int
    config_file: str
    counters: Counters
    jobs: list[JobStatus]
    confine: str = "cpus"
    fill: str = "pack"
    promised_mb: dict[str, int] | None = None
    error: str = ""
    fault: str = ""
    switched_off: bool = False
    # A command adds these two, since they take time to find out.
    problems: list[Problem] | None = None
    is_measured: bool = False

    @property
    def lent_cpus(self) -> set[int]:
        return {cpu for job in self.jobs for cpu in job.borrowed_cpus}

    def dumps(self) -> str:
        data = {"format": FORMAT, **vars(self), "topology": self.topology.to_facts(), "counters": asdict(self.counters)}
        data["jobs"] = jobs = list(map(asdict, self.jobs))
        if not data.pop("is_measured"):
            for job in jobs:
                del job["usage"]
        if (problems := data.pop("problems")) is not None:
            data["problems"] = [{**each._asdict(), "level": each.level.name.lower()} for each in problems]
        return json.dumps(data)

    @classmethod
    def loads(cls, text: str) -> NodeStatus:
        """Raises a ValueError whose text speaks of the service as "it"."""
        data = None
        with suppress(ValueError):
            data = json.loads(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError(f"Its status is not of format {FORMAT}")
        if "version" not in data:
            raise ValueError("It is older than 0.2.0; run corepin.htcondor.site")
        parts: dict[str, Any] = {
            "topology": Topology.from_facts(data["topology"]),
            "counters": Counters(**_fields_of(Counters, data["counters"])),
            "jobs": list(map(_job, data["jobs"])),
            "problems": list(map(_problem, data["problems"])) if "problems" in data else None,
            "is_measured": any("usage" in job for job in data["jobs"]),
        }
        return cls(**_fields_of(cls, data) | parts)


def _job(data: Mapping[str, Any]) -> JobStatus:
    values = _fields_of(JobStatus, data)
    values["usage"] = Usage(**_fields_of(Usage, data["usage"])) if data.get("usage") else None
    return JobStatus(**values)


def _problem(data: Mapping[str, str]) -> Problem:
    return Problem(Level[data["level"].upper()], data["code"], data["message"])


def _fields_of(record: type, data: Mapping[str, Any]) -> dict[str, Any]:
    """A later release may add keys, which are left out here."""
    return {each.name: data[each.name] for each in fields(record) if each.name in data}
