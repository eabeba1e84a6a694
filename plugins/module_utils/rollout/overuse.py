"""Finds the running jobs that use more CPUs than they asked for, which pinning would slow down."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TypedDict

from ..condor import processes, scratch
from ..condor.processes import Process

TOLERANCE = 1.2


class Overuse(TypedDict):
    """An Overuse gives one job's owner, the CPUs that the job asked for, and the CPUs that it uses."""

    user: str
    asked: int
    used: float


def of_running_jobs(startd: Process, execute_dirs: Sequence[str]) -> Iterator[Overuse]:
    """Yields each running job whose mean CPU use since its start is above TOLERANCE times its slot's CPUs.

    The use is read from /proc, since the slot's ad would be minutes old, or lack the figure.
    """
    for starter in processes.starters(startd):
        asked = scratch.read_ad(execute_dirs, starter.pid, ".machine.ad").ad.integer("Cpus")
        launched = processes.launched_by(starter)
        if asked and launched:
            seconds = sum(map(processes.cpu_seconds, processes.family_below(starter.pid)))
            used = seconds / max(processes.age(launched[0]), 1)
            if used > TOLERANCE * asked:
                user = scratch.read_ad(execute_dirs, starter.pid, ".job.ad").ad.string("Owner")
                yield {"user": re.sub(r"[^\w.@-]", "?", user[:64]) or "?", "asked": asked, "used": round(used, 1)}
