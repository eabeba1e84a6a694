"""Defines a node's status as the service reports it. `corepin status --json` prints it as JSON, in format 1.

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
# A job is held back if, in each second, its threads wait this many seconds for each of its CPUs.
WAITING = 0.25
# Under these values of the option `confine`, a job shares a home with its neighbours. Each maps to the home's name.
HOMES = {"numa_node": "NUMA node", "l3_cache": "L3 cache"}


class Level(IntEnum):
    """A Level says how severe a problem is. Its value is the exit status of a Nagios plugin."""

    OK = 0
    WARNING = 1
    CRITICAL = 2
    UNKNOWN = 3


class Problem(NamedTuple):
    """A Problem is one finding of `corepin health`, with a code for programs and a message for people."""

    level: Level
    code: str
    message: str


@dataclass(frozen=True)
class Usage:
    """A Usage is what a job did during a sample of half a second.

    `used` and `waiting` count CPUs. For example, four busy threads on one CPU use 1 and wait for 3. `runnable` counts
    the threads that run or wait, and `strays` those that may run outside the job's CPUs. `remote_memory` is the
    fraction of its memory on other NUMA nodes.
    """

    used: float = 0
    waiting: float = 0
    runnable: int = 0
    remote_memory: float | None = None
    strays: int = 0


@dataclass(frozen=True)
class JobStatus:
    """A JobStatus describes one running job. claims/claim.py explains the terms share, home and fence."""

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
    figures: dict[str, Any] = field(default_factory=dict)  # the job's history attributes, as they are so far
    usage: Usage | None = None

    @property
    def has_home(self) -> bool:
        """Returns whether the job shares a NUMA node or an L3 cache with other jobs, and has no CPUs of its own."""
        return self.confine != "cpus"

    @property
    def state(self) -> str:
        """Returns "pinned", "unpinned", or "exempt" if the submitter or the admin chose to leave the job unpinned."""
        if self.pinned:
            return "pinned"
        return "exempt" if self.reason_code in BY_CHOICE else "unpinned"

    @property
    def size(self) -> int:
        """Returns the number of CPUs that the job can count on. A job that shares a home may run on more."""
        return max(min(len(self.cpus), self.slot_cpus) if self.has_home else len(self.cpus), 1)

    @property
    def place_remarks(self) -> list[str]:
        """Returns the remarks on the job's placement that `corepin status` and the report show beside its CPUs."""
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
        """Returns whether the job is held back by waiting for CPUs, or False if it was not measured.

        For example, a job with 4 CPUs is held back if its threads together wait 1 s or more in each second.
        """
        return bool(self.usage and self.usage.waiting >= WAITING * self.size)


@dataclass(frozen=True)
class NodeStatus:
    """A NodeStatus is a snapshot of an execute node and its jobs.

    A unit is what the allocator hands out: a hardware thread, or a whole core. `capacity` and `free` count slot CPUs.
    `restart_owed` means that the startd needs a restart before it follows the plan.

    `error` is what went wrong in the last poll, and `fault` is why a new job might not be pinned.
    """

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
        """Returns all the CPUs that jobs are borrowing."""
        return {cpu for job in self.jobs for cpu in job.borrowed_cpus}

    def dumps(self) -> str:
        """Returns the status as JSON. The jobs' usage and the problems appear only if a command has added them."""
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
        """Parses the JSON of `dumps`.

        Raises a ValueError if the text is no status of our format, or comes from a service older than 0.2.0. The
        error's message refers to the service as "it".
        """
        data = None
        with suppress(ValueError):
            data = json.loads(text)
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise ValueError(f"Its status is not of format {FORMAT}")
        if "version" not in data:
            raise ValueError("It is older than 0.2.0; run corepin.htcondor.site")
        parts: dict[str, Any] = {
            "topology": Topology.from_facts(data["topology"]),
            "counters": Counters(**_known_fields(Counters, data["counters"])),
            "jobs": list(map(_parse_job, data["jobs"])),
            "problems": list(map(_parse_problem, data["problems"])) if "problems" in data else None,
            "is_measured": any("usage" in job for job in data["jobs"]),
        }
        return cls(**_known_fields(cls, data) | parts)


def _parse_job(data: Mapping[str, Any]) -> JobStatus:
    values = _known_fields(JobStatus, data)
    values["usage"] = Usage(**_known_fields(Usage, data["usage"])) if data.get("usage") else None
    return JobStatus(**values)


def _parse_problem(data: Mapping[str, str]) -> Problem:
    return Problem(Level[data["level"].upper()], data["code"], data["message"])


def _known_fields(record: type, data: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the items of `data` that are fields of the dataclass `record`. A later release may add other keys."""
    return {each.name: data[each.name] for each in fields(record) if each.name in data}
