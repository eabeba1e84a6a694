"""HTCondor's daemons and jobs as /proc shows them. A process that has gone is None, or is left out."""

from __future__ import annotations

import os
import pwd
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

MAX_DEPTH = 64
MAX_FAMILY = 4096


class Process(NamedTuple):
    pid: int
    started: int  # clock ticks since boot: with the pid, an identity that is never reused
    name: str
    parent: int
    last_cpu: int

    @property
    def alive(self) -> bool:
        now = read(self.pid)
        return now is not None and now.started == self.started


def contents(path: str, limit: int = 65536) -> str:
    """The start of a kernel file, or nothing where it cannot be read."""
    data = b""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        while len(data) < limit and (page := file.read(limit - len(data))):
            data += page
    return os.fsdecode(data)


def read(pid: int) -> Process | None:
    head, _, tail = contents(f"/proc/{pid}/stat").rpartition(")")
    stat = tail.split()
    if not stat or (stat[0] == "Z" and int(stat[17]) <= 1):  # its other threads may outlive the first
        return None
    return Process(pid, int(stat[19]), head.partition("(")[2], int(stat[1]), int(stat[36]))


def age(process: Process) -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME) - process.started / os.sysconf("SC_CLK_TCK")


def reaped(process: Process) -> list[str]:
    """Changes whenever a child of the process has ended, however briefly it lived: the page faults of all such."""
    return contents(f"/proc/{process.pid}/stat").rpartition(")")[2].split()[8:9]


def real_uid(pid: int) -> int | None:
    uids = _status(pid, "Uid")
    return int(uids[0]) if uids else None


def arguments(pid: int) -> list[str]:
    return contents(f"/proc/{pid}/cmdline").split("\0")


@cache
def daemon_uids() -> frozenset[int]:
    try:
        return frozenset([0, pwd.getpwnam("condor").pw_uid])
    except KeyError:
        return frozenset([0])


def find_startd() -> Process | None:
    """The node's own startd. One that a pilot brings runs as a user or in a container, and is younger."""
    everything = (read(int(name)) for name in os.listdir("/proc") if name.isdigit())
    named = [process for process in everything if process and process.name == "condor_startd"]
    own = (each for each in named if not _is_users(each) and len(_status(each.pid, "NSpid")) <= 1)
    return min(own, key=_birth, default=None)


def starters(startd: Process, besides: Container[int] = ()) -> list[Process]:
    """Those that run jobs. At a reconfig, the startd runs one with -classad only to learn what it can do."""
    named = (child for child in children(startd.pid, besides) if child.name == "condor_starter")
    return [starter for starter in named if "-classad" not in arguments(starter.pid)]


def starter_above(process: Process | None, startd: Process) -> Process | None:
    """The starter that this startd runs and that `process` descends from."""
    for _ in range(MAX_DEPTH):
        if process is None:
            break
        if process.parent == startd.pid:
            return process if process.name == "condor_starter" else None
        process = read(process.parent)
    return None


def launched_by(starter: Process) -> list[Process]:
    """What a starter runs, oldest first, less the copies of itself that move files."""
    return [child for child in children(starter.pid) if child.name != starter.name or _is_users(child)]


def child_pids(pid: int) -> set[int]:
    return {int(child) for thread in _threads(pid) for child in contents(f"/proc/{pid}/task/{thread}/children").split()}


def children(pid: int, besides: Container[int] = ()) -> list[Process]:
    return sorted(filter(None, (read(child) for child in child_pids(pid) if child not in besides)), key=_birth)


def threads_below(starter: Process) -> Iterator[int]:
    """The threads of a job, up to a limit that keeps a fork bomb from holding up the caller."""
    waiting, count = launched_by(starter), 0
    while waiting and count < MAX_FAMILY:
        pid = waiting.pop().pid
        threads = _threads(pid)
        yield from threads
        count += len(threads)
        waiting += children(pid)


def affinity(thread: int) -> frozenset[int] | None:
    try:
        return frozenset(os.sched_getaffinity(thread))
    except ProcessLookupError:
        return None


def _threads(pid: int) -> list[int]:
    try:
        return [int(name) for name in os.listdir(f"/proc/{pid}/task")[:MAX_FAMILY]]
    except OSError:
        return []


def _status(pid: int, field: str) -> list[str]:
    return contents(f"/proc/{pid}/status").partition(f"\n{field}:")[2].partition("\n")[0].split()


def _is_users(process: Process) -> bool:
    return real_uid(process.pid) not in daemon_uids()


def _birth(process: Process) -> tuple[int, int]:
    return process.started, process.pid
