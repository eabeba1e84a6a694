"""The calls with which we look at processes and cgroups, and confine them.

What has gone reads as empty. Any other error is raised, so that it is never taken for the end of a job.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# The last is what a threaded cgroup answers when it is asked for its processes.
_NOTHING_THERE = (errno.ENOENT, errno.ESRCH, errno.ENODEV, errno.ENOTDIR, errno.EOPNOTSUPP)


def read(path: str, limit: int = 65536) -> str:
    """The start of a file."""
    data = b""
    try:  # not `_unless_gone`, since every look makes this call for every job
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
    file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o644)
    try:
        os.write(file, text.encode())
    finally:
        os.close(file)


def names(directory: str) -> list[str]:
    with _unless_gone():
        return os.listdir(directory)
    return []


def folders(directory: str) -> list[str]:
    with _unless_gone(), os.scandir(directory) as entries:
        return [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    return []


def links(directory: str) -> list[str]:
    """Where those in the directory lead."""
    found = []
    for name in names(directory):
        with _unless_gone():
            found.append(os.readlink(f"{directory}/{name}"))
    return found


def owner(path: str) -> int | None:
    with _unless_gone():
        return os.stat(path).st_uid
    return None


def exists(path: str) -> bool:
    return owner(path) is not None


def is_in_use(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def affinity(thread: int) -> frozenset[int]:
    try:
        return frozenset(os.sched_getaffinity(thread))
    except ProcessLookupError:
        return frozenset()


def set_affinity(thread: int, cpus: Iterable[int]) -> None:
    with _unless_gone():
        os.sched_setaffinity(thread, cpus)


@contextmanager
def _unless_gone() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NOTHING_THERE:
            raise
