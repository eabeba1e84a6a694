"""Finds the CPUs that a process's cpuset permits, under cgroup v1 or v2."""

from __future__ import annotations

from collections.abc import Iterator

from .. import cpulist
from .files import Files
from .model import Cpus

# These files are tried in order. They are those of cgroup v2, of v1, and of v1 before Linux 3.17, followed by the two
# v1 files as they are named on a mount with `noprefix`.
_LIST_FILES = ("cpuset.cpus.effective", "cpuset.effective_cpus", "cpuset.cpus", "effective_cpus", "cpus")

_USUAL_MOUNTS = "none /sys/fs/cgroup cgroup2 rw\nnone /sys/fs/cgroup/cpuset cgroup cpuset"


def allowed_cpus(sysroot: str = "/", pid: int | str = "self") -> Cpus | None:
    """Returns the CPUs of the process's cpuset, or None if no cpuset can be seen to apply.

    The process's affinity mask plays no part.
    """
    files = Files(sysroot)
    for folder in _folders(files, pid):
        for name in _LIST_FILES:
            cpus = files.read(f"{folder}/{name}", cpulist.parse)
            if cpus:
                return cpus
    return None


def _folders(files: Files, pid: int | str) -> Iterator[str]:
    """Yields the directory of the process's cgroup, and then the directories of its ancestors.

    The ancestors matter because a v2 cgroup without the cpuset controller inherits its cpuset.
    """
    cgroup = _cgroup(files, pid)
    if not cgroup:
        return
    for mount, top in _mounts(files):
        if not f"{cgroup}/".startswith(f"{top}/"):
            continue
        parts = cgroup[len(top) :].rstrip("/").split("/")
        if ".." not in parts:  # A path with ".." lies outside our cgroup namespace.
            yield from (mount + "/".join(parts[:depth]) for depth in range(len(parts), 0, -1))


def _cgroup(files: Files, pid: int | str) -> str:
    """Returns the path of the cgroup that sets the process's cpuset, or an empty string if there is none.

    A v1 hierarchy that has the cpuset controller takes it away from v2.
    """
    paths = {}
    for line in files.text(f"proc/{pid}/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        paths.update(dict.fromkeys(controllers.split(","), path))
    return paths.get("cpuset") or paths.get("") or files.text(f"proc/{pid}/cpuset")


def _mounts(files: Files) -> Iterator[tuple[str, str]]:
    """Yields each mount point that may hold cpusets, with the cgroup at its top.

    The top is not always the root cgroup, since a container may see only a subtree.
    """
    tops = {row[4]: row[3].rstrip("/") for row in _rows(files.text("proc/self/mountinfo"), 5)}
    for _, mount, kind, options in _rows(files.text("proc/mounts") or _USUAL_MOUNTS, 4):
        if kind in ("cgroup2", "cpuset") or (kind == "cgroup" and "cpuset" in options.split(",")):
            yield mount, tops.get(mount, "")


def _rows(table: str, width: int) -> list[list[str]]:
    """Returns the first `width` columns of each line of a mount table, with octal spaces and backslashes decoded."""
    rows = (line.split(" ")[:width] for line in table.splitlines())
    return [[cell.replace("\\040", " ").replace("\\134", "\\") for cell in row] for row in rows if len(row) == width]
