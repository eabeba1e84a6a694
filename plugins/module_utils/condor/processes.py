"""HTCondor's daemons and jobs as /proc shows them. A process that has gone is None, or is left out."""

from __future__ import annotations

import os
import pwd
import signal
import time
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from .. import kernel

MAX_DEPTH = 64
MAX_FAMILY = 4096


class Process(NamedTuple):
    pid: int
    started: int  # clock ticks since boot: with the pid, an identity that is never reused
    name: str
    parent: int
    last_cpu: int
    session: int = 0

    @property
    def alive(self) -> bool:
        now = read(self.pid)
        return now is not None and now.started == self.started

    def send(self, number: signal.Signals) -> None:
        """A signal needs none of HTCondor's rights, and cannot reach a later process with this pid."""
        with suppress(ProcessLookupError):
            if self.alive:
                os.kill(self.pid, number)


def read(pid: int) -> Process | None:
    name, stat = _stat(pid)
    if not stat or (stat[0] == "Z" and int(stat[17]) <= 1):  # its other threads may outlive the first
        return None
    return Process(pid, int(stat[19]), name, int(stat[1]), int(stat[36]), int(stat[3]))


def start_time(process: Process) -> float:
    """Returns when the process started, in seconds since boot."""
    return process.started / os.sysconf("SC_CLK_TCK")


def age(process: Process) -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME) - start_time(process)


def cpu_seconds(pid: int) -> float:
    """The CPU time that the process has used, including that of its children that have ended."""
    return sum(map(int, _stat(pid)[1][11:15])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds_below(first: int, orphans: Mapping[int, int]) -> float:
    """The CPU time that a job has used, given its first process.

    Lending asks for this at every look, so it reads as few files as it can.
    """
    waiting, ticks = [first, *(pid for pid, session in orphans.items() if session == first)], 0
    for pid in islice(waiting, MAX_FAMILY):
        if stat := _stat(pid)[1]:
            ticks += sum(map(int, stat[11:15]))
            waiting += _children_of(pid, [pid] if stat[17] == "1" else _threads(pid))
    return ticks / os.sysconf("SC_CLK_TCK")


def state(thread: int) -> str:
    """This reads the thread's own file, since the file of its process would add up all the other threads."""
    return kernel.read(f"/proc/{thread}/task/{thread}/stat").rpartition(") ")[2][:1]


def is_runnable(thread: int) -> bool:
    return state(thread) == "R"


def reaped(process: Process) -> list[str]:
    """Returns a value that changes whenever a child of the process has ended, however briefly that child lived.

    The value is the number of page faults of all its ended children.
    """
    return _stat(process.pid)[1][8:9]


def anonymous_bytes(pid: int) -> int:
    return sum(int(kibibytes) << 10 for kibibytes in _status(pid, "RssAnon")[:1])


def real_uid(pid: int) -> int | None:
    uids = _status(pid, "Uid")
    return int(uids[0]) if uids else None


def arguments(pid: int, limit: int = 65536) -> list[str]:
    return kernel.read(f"/proc/{pid}/cmdline", limit).split("\0")


def has_variable(pid: int, name: str) -> bool:
    with suppress(PermissionError):
        return f"\0{name}=" in "\0" + kernel.read(f"/proc/{pid}/environ", 1 << 20)
    return False


def cgroup_of(pid: int, controller: str = "") -> str:
    """Where a process is in the v2 hierarchy, or in this controller's v1 hierarchy."""
    entries = (line.split(":", 2) for line in kernel.read(f"/proc/{pid}/cgroup").splitlines())
    return next((entry[2] for entry in entries if len(entry) == 3 and controller in entry[1].split(",")), "")


@cache
def daemon_uids() -> frozenset[int]:
    try:
        return frozenset([0, pwd.getpwnam("condor").pw_uid])
    except KeyError:
        return frozenset([0])


def everything() -> Iterator[Process]:
    return filter(None, (read(int(name)) for name in kernel.names("/proc") if name.isdigit()))


def find_startd() -> Process | None:
    """The node's main startd."""
    return min(filter(_is_own_startd, everything()), key=_main_first, default=None)


def find_master() -> Process | None:
    """Returns the node's own condor_master, and not one that a pilot runs as a job."""
    masters = (each for each in everything() if each.name == "condor_master" and real_uid(each.pid) in daemon_uids())
    return min(masters, key=lambda each: each.started, default=None)


def startds_beside(startd: Process) -> list[Process]:
    """This startd and any others that its master runs, the main one first."""
    master = read(startd.parent)
    others = children(master.pid, besides=[startd.pid]) if master and master.name == "condor_master" else []
    others = list(filter(_is_own_startd, others))
    return sorted([startd, *others], key=_main_first) if others else [startd]


def starters(startd: Process, besides: Container[int] = ()) -> list[Process]:
    """Returns the starters that run jobs. At a reconfig, the startd also runs one with -classad, to query it."""
    named = (child for child in children(startd.pid, besides) if child.name == "condor_starter")
    return [starter for starter in named if "-classad" not in arguments(starter.pid)]


def starter_above(process: Process | None, startds: Container[int]) -> Process | None:
    """The starter that one of these startds runs and that `process` descends from."""
    for _ in range(MAX_DEPTH):
        if process is None:
            break
        if process.parent in startds:
            return process if process.name == "condor_starter" else None
        process = read(process.parent)
    return None


def launched_by(starter: Process) -> list[Process]:
    """Returns the processes that a starter has launched, oldest first, without its forks that transfer files."""
    return [child for child in children(starter.pid) if child.name != starter.name or _is_users(child)]


def child_pids(pid: int) -> set[int]:
    return _children_of(pid, _threads(pid))


def children(pid: int, besides: Container[int] = ()) -> list[Process]:
    return sorted(filter(None, (read(child) for child in child_pids(pid) if child not in besides)), key=_birth)


def family_below(starter_pid: int, limit: int = MAX_FAMILY) -> dict[int, list[int]]:
    """The threads of each process of a job."""
    starter = read(starter_pid)
    launched = [process.pid for process in launched_by(starter)] if starter else []
    return descendants([*(pid for pid, session in orphans().items() if session in launched), *launched], limit)


def orphans() -> Mapping[int, int]:
    """The session of each child of init. HTCondor gives a job a session of its own, which its processes keep."""
    return _sessions_of(frozenset(child_pids(1)))


@lru_cache(maxsize=1)
def _sessions_of(pids: frozenset[int]) -> dict[int, int]:
    """One reading serves all the jobs of a look."""
    return {process.pid: process.session for process in filter(None, map(read, pids))}


def descendants(first: Iterable[int], limit: int = MAX_FAMILY) -> dict[int, list[int]]:
    """The threads of these and all below them, up to a limit that keeps a fork bomb from holding up the caller."""
    waiting, family, count = list(first), {}, 0
    while waiting and count < limit:
        pid = waiting.pop()
        family[pid] = _threads(pid)
        count += len(family[pid])
        waiting += _children_of(pid, family[pid])
    return family


def _children_of(pid: int, threads: Iterable[int]) -> set[int]:
    return {int(child) for thread in threads for child in kernel.read(f"/proc/{pid}/task/{thread}/children").split()}


def _threads(pid: int) -> list[int]:
    return [int(name) for name in kernel.names(f"/proc/{pid}/task")[:MAX_FAMILY]]


def _is_own_startd(process: Process) -> bool:
    """Whether this is a startd of the node. The startd of a pilot job runs as a user or in a container."""
    return process.name == "condor_startd" and not _is_users(process) and len(_status(process.pid, "NSpid")) <= 1


def _main_first(startd: Process) -> tuple[bool, int, int]:
    return ("-local-name" in arguments(startd.pid), *_birth(startd))


def _stat(pid: int) -> tuple[str, list[str]]:
    """The name, which may hold any character, and the fields after it."""
    head, _, tail = kernel.read(f"/proc/{pid}/stat").rpartition(")")
    return head.partition("(")[2], tail.split()


def _status(pid: int, field: str) -> list[str]:
    return kernel.read(f"/proc/{pid}/status").partition(f"\n{field}:")[2].partition("\n")[0].split()


def _is_users(process: Process) -> bool:
    return real_uid(process.pid) not in daemon_uids()


def _birth(process: Process) -> tuple[int, int]:
    return process.started, process.pid
