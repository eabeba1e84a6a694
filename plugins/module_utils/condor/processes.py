"""Reads HTCondor's daemons and jobs from /proc. A process that has ended is returned as None, or is left out.

A starter runs one job. An orphan is a process whose parent has ended, so that it has become a child of init.
"""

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
    """A Process holds what /proc/PID/stat said of a process when it was read."""

    pid: int
    started: int  # This is in clock ticks since boot. Together with the pid, it names a process uniquely.
    name: str
    parent: int
    last_cpu: int
    session: int = 0

    @property
    def alive(self) -> bool:
        """Returns whether this very process still runs. A later process with the same pid does not count."""
        now = read(self.pid)
        return now is not None and now.started == self.started

    def send(self, number: signal.Signals) -> None:
        """Sends a signal to this process if it still runs, and never to a later process with its pid.

        Unlike HTCondor's commands, a signal needs no authorization from HTCondor.
        """
        with suppress(ProcessLookupError):
            if self.alive:
                os.kill(self.pid, number)


def read(pid: int) -> Process | None:
    """Returns the process with this pid, or None if it has ended."""
    name, stat = _stat(pid)
    # A process whose first thread is a zombie still runs if it has other threads.
    if not stat or (stat[0] == "Z" and int(stat[17]) <= 1):
        return None
    return Process(pid, int(stat[19]), name, int(stat[1]), int(stat[36]), int(stat[3]))


def start_time(process: Process) -> float:
    """Returns when the process started, in seconds since boot."""
    return process.started / os.sysconf("SC_CLK_TCK")


def age(process: Process) -> float:
    """Returns for how many seconds the process has run."""
    return time.clock_gettime(time.CLOCK_BOOTTIME) - start_time(process)


def cpu_seconds(pid: int) -> float:
    """Returns the CPU time that the process has used, including that of its children that have ended."""
    return sum(map(int, _stat(pid)[1][11:15])) / os.sysconf("SC_CLK_TCK")


def cpu_seconds_below(first: int, orphans: Mapping[int, int]) -> float:
    """Returns the CPU time of a job's first process, of the job's orphans, and of all their descendants.

    `first` is a pid, and `orphans` is what the function of that name returns. At most MAX_FAMILY processes count. The
    service calls this at every poll to lend CPUs, so it reads as few files as it can.
    """
    waiting, ticks = [first, *(pid for pid, session in orphans.items() if session == first)], 0
    for pid in islice(waiting, MAX_FAMILY):
        if stat := _stat(pid)[1]:
            ticks += sum(map(int, stat[11:15]))
            waiting += _children_of(pid, [pid] if stat[17] == "1" else _threads(pid))
    return ticks / os.sysconf("SC_CLK_TCK")


def state(thread: int) -> str:
    """Returns the letter that gives the thread's scheduling state, such as R or S, or "" if it has ended.

    This reads the thread's own file, since the file of its process would add up all the other threads.
    """
    return kernel.read(f"/proc/{thread}/task/{thread}/stat").rpartition(") ")[2][:1]


def is_runnable(thread: int) -> bool:
    return state(thread) == "R"


def child_exit_marker(process: Process) -> list[str]:
    """Returns a value that changes whenever a child of the process has ended, however briefly that child lived.

    The value is the number of page faults of all its ended children.
    """
    return _stat(process.pid)[1][8:9]


def anonymous_bytes(pid: int) -> int:
    """Returns the size of the process's resident anonymous memory."""
    return sum(int(kibibytes) << 10 for kibibytes in _status(pid, "RssAnon")[:1])


def real_uid(pid: int) -> int | None:
    uids = _status(pid, "Uid")
    return int(uids[0]) if uids else None


def arguments(pid: int, limit: int = 65536) -> list[str]:
    """Returns the process's command line, of which it reads at most `limit` bytes."""
    return kernel.read(f"/proc/{pid}/cmdline", limit).split("\0")


def has_variable(pid: int, name: str) -> bool:
    """Returns whether the process's environment has this variable, or False if it cannot be read."""
    with suppress(PermissionError):
        return f"\0{name}=" in "\0" + kernel.read(f"/proc/{pid}/environ", 1 << 20)
    return False


def cgroup_of(pid: int, controller: str = "") -> str:
    """Returns the path of the process's cgroup in the v2 hierarchy, or in this controller's v1 hierarchy."""
    entries = (line.split(":", 2) for line in kernel.read(f"/proc/{pid}/cgroup").splitlines())
    return next((entry[2] for entry in entries if len(entry) == 3 and controller in entry[1].split(",")), "")


@cache
def daemon_uids() -> frozenset[int]:
    """Returns the uids under which HTCondor's daemons run: those of root and of the user condor."""
    try:
        return frozenset([0, pwd.getpwnam("condor").pw_uid])
    except KeyError:
        return frozenset([0])


def everything() -> Iterator[Process]:
    """Yields every process on the machine."""
    return filter(None, (read(int(name)) for name in kernel.names("/proc") if name.isdigit()))


def find_startd() -> Process | None:
    """Returns the node's main startd, or None if no startd runs.

    The main startd is the oldest that has no local name or, if all have one, the oldest of all.
    """
    return min(filter(_is_own_startd, everything()), key=_main_first, default=None)


def find_master() -> Process | None:
    """Returns the node's own condor_master, and not one that a pilot runs as a job."""
    masters = (each for each in everything() if each.name == "condor_master" and real_uid(each.pid) in daemon_uids())
    return min(masters, key=lambda each: each.started, default=None)


def startds_of_same_master(startd: Process) -> list[Process]:
    """Returns this startd and any others that its master runs, with the main startd first."""
    master = read(startd.parent)
    others = children(master.pid, besides=[startd.pid]) if master and master.name == "condor_master" else []
    others = list(filter(_is_own_startd, others))
    return sorted([startd, *others], key=_main_first) if others else [startd]


def starters(startd: Process, besides: Container[int] = ()) -> list[Process]:
    """Returns the startd's starters that run jobs, oldest first, without those whose pids are in `besides`.

    A starter with the argument -classad is left out. The startd runs one at each reconfig, to learn its abilities.
    """
    named = (child for child in children(startd.pid, besides) if child.name == "condor_starter")
    return [starter for starter in named if "-classad" not in arguments(starter.pid)]


def starter_above(process: Process | None, startds: Container[int]) -> Process | None:
    """Returns the starter from which `process` descends, if one of these startds runs that starter."""
    for _ in range(MAX_DEPTH):
        if process is None:
            break
        if process.parent in startds:
            return process if process.name == "condor_starter" else None
        process = read(process.parent)
    return None


def launched_by(starter: Process) -> list[Process]:
    """Returns the processes that a starter has launched, oldest first, without its forks that transfer files."""
    return [child for child in children(starter.pid) if child.name != starter.name or _is_run_by_a_user(child)]


def child_pids(pid: int) -> set[int]:
    return _children_of(pid, _threads(pid))


def children(pid: int, besides: Container[int] = ()) -> list[Process]:
    """Returns the children of a process, oldest first, without those whose pids are in `besides`."""
    return sorted(filter(None, (read(child) for child in child_pids(pid) if child not in besides)), key=_start_order)


def family_below(starter_pid: int, limit: int = MAX_FAMILY) -> dict[int, list[int]]:
    """Returns the thread ids of each process of this starter's job, by pid. Orphans of the job count too.

    Like `descendants`, it stops after `limit` threads.
    """
    starter = read(starter_pid)
    launched = [process.pid for process in launched_by(starter)] if starter else []
    return descendants([*(pid for pid, session in orphans().items() if session in launched), *launched], limit)


def orphans() -> Mapping[int, int]:
    """Returns the session id of each child of init, by pid.

    HTCondor gives each job a session of its own, and the job's processes keep it when their parents end.
    """
    return _sessions_of(frozenset(child_pids(1)))


@lru_cache(maxsize=1)
def _sessions_of(pids: frozenset[int]) -> dict[int, int]:
    """Returns the session id of each of these pids. The cache lets all jobs of one poll share a reading."""
    return {process.pid: process.session for process in filter(None, map(read, pids))}


def descendants(first: Iterable[int], limit: int = MAX_FAMILY) -> dict[int, list[int]]:
    """Returns the thread ids of the processes `first` and of all their descendants, by pid.

    It stops after `limit` threads, so that a fork bomb cannot hold up the caller.
    """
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
    """Returns whether the process is a startd of this node, and not one that a pilot job runs.

    A pilot's startd runs as an ordinary user or in a container.
    """
    return (
        process.name == "condor_startd" and not _is_run_by_a_user(process) and len(_status(process.pid, "NSpid")) <= 1
    )


def _main_first(startd: Process) -> tuple[bool, int, int]:
    """Returns a sort key that puts startds without a local name first, and older ones before newer ones."""
    return ("-local-name" in arguments(startd.pid), *_start_order(startd))


def _stat(pid: int) -> tuple[str, list[str]]:
    """Returns the process's name, which may hold any character, and the later fields of /proc/PID/stat."""
    head, _, tail = kernel.read(f"/proc/{pid}/stat").rpartition(")")
    return head.partition("(")[2], tail.split()


def _status(pid: int, field: str) -> list[str]:
    """Returns the words of one field of /proc/PID/status."""
    return kernel.read(f"/proc/{pid}/status").partition(f"\n{field}:")[2].partition("\n")[0].split()


def _is_run_by_a_user(process: Process) -> bool:
    """Returns whether the process runs as neither root nor condor. This is also true if it has ended."""
    return real_uid(process.pid) not in daemon_uids()


def _start_order(process: Process) -> tuple[int, int]:
    return process.started, process.pid
