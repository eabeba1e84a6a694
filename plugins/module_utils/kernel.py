"""Wraps the system calls with which we inspect and confine processes and cgroups.

A process or cgroup that has gone reads as empty. Any other error is raised, so that it is never taken for the end of a
job.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# These errors mean that there is nothing to read. A threaded cgroup gives EOPNOTSUPP when asked for its processes.
_NOTHING_THERE = (errno.ENOENT, errno.ESRCH, errno.ENODEV, errno.ENOTDIR, errno.EOPNOTSUPP)


def read(path: str, limit: int = 65536) -> str:
    """Returns up to `limit` bytes of a file as text, or "" if the file has gone."""
    data = b""
    try:  # This avoids the cost of `_unless_gone`, since every poll makes this call for every job.
        file = os.open(path, os.O_RDONLY)
        try:
            while len(data) < limit and (page := os.read(file, limit - len(data))):
                data += page
        finally:
            os.close(file)
    except OSError as error:
        if error.errno not in _NOTHING_THERE:
            raise
    return data.decode(errors="surrogateescape")


def write(path: str, text: str) -> None:
    """Writes the text with a single system call, as the kernel's control files require."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    try:
        os.write(file, text.encode())
    finally:
        os.close(file)


def names(directory: str) -> list[str]:
    """Returns the names of a directory's entries, or [] if the directory has gone."""
    with _unless_gone():
        return os.listdir(directory)
    return []


def folders(directory: str) -> list[str]:
    """Returns the paths of a directory's subdirectories, or [] if the directory has gone."""
    with _unless_gone(), os.scandir(directory) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []


def links(directory: str) -> list[str]:
    """Returns the targets of the symbolic links in a directory, such as /proc/PID/fd."""
    found = []
    for name in names(directory):
        with _unless_gone():
            found.append(os.readlink(f"{directory}/{name}"))
    return found


def owner(path: str) -> int | None:
    """Returns the user id of a file's owner, or None if the file has gone."""
    with _unless_gone():
        return os.stat(path).st_uid
    return None


def exists(path: str) -> bool:
    return owner(path) is not None


def pid_exists(pid: int) -> bool:
    """Returns whether a process or thread with this id exists."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def affinity(thread: int) -> frozenset[int]:
    """Returns the CPUs in a thread's affinity mask, or an empty set if the thread has ended."""
    try:
        return frozenset(os.sched_getaffinity(thread))
    except ProcessLookupError:
        return frozenset()


def set_affinity(thread: int, cpus: Iterable[int]) -> None:
    """Sets a thread's affinity mask, unless the thread has ended."""
    with _unless_gone():
        os.sched_setaffinity(thread, cpus)


@contextmanager
def _unless_gone() -> Iterator[None]:
    """Suppresses the errors that mean that a process, file or cgroup no longer exists."""
    try:
        yield
    except OSError as error:
        if error.errno not in _NOTHING_THERE:
            raise
