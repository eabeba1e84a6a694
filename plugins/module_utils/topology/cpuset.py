"""The CPUs that a process's cpuset permits, under cgroup v1 or v2."""

from __future__ import annotations

from collections.abc import Iterator

from .. import cpulist
from .files import Files
from .model import Cpus

# Best first: cgroup v2, v1 and v1 before Linux 3.17, then the last two as mounted with `noprefix`.
_LIST_FILES = ("cpuset.cpus.effective", "cpuset.effective_cpus", "cpuset.cpus", "effective_cpus", "cpus")

_USUAL_MOUNTS = "none /sys/fs/cgroup cgroup2 rw\nnone /sys/fs/cgroup/cpuset cgroup cpuset"


def allowed_cpus(sysroot: str = "/", pid: int | str = "self") -> Cpus | None:
    """None where no cpuset can be seen to apply. The process's affinity mask plays no part."""
    files = Files(sysroot)
    for folder in _folders(files, pid):
        for name in _LIST_FILES:
            cpus = files.read(f"{folder}/{name}", cpulist.parse)
            if cpus:
                return cpus
    return None


def _folders(files: Files, pid: int | str) -> Iterator[str]:
    """The process's cgroup and then its ancestors, since a v2 cgroup without the controller inherits its cpuset."""
    cgroup = _cgroup(files, pid)
    if not cgroup:
        return
    for mount, top in _mounts(files):
        if not f"{cgroup}/".startswith(f"{top}/"):
            continue
        parts = cgroup[len(top) :].rstrip("/").split("/")
        if ".." not in parts:  # else it lies outside our cgroup namespace
            yield from (mount + "/".join(parts[:depth]) for depth in range(len(parts), 0, -1))


def _cgroup(files: Files, pid: int | str) -> str:
    """A v1 hierarchy that has the controller takes it away from v2."""
    paths = {}
    for line in files.text(f"proc/{pid}/cgroup").splitlines():
        controllers, _, path = line.partition(":")[2].partition(":")
        paths.update(dict.fromkeys(controllers.split(","), path))
    return paths.get("cpuset") or paths.get("") or files.text(f"proc/{pid}/cpuset")


def _mounts(files: Files) -> Iterator[tuple[str, str]]:
    """Each mount that may hold cpusets, and the cgroup at its top: a container may see only a subtree."""
    tops = {row[4]: row[3].rstrip("/") for row in _rows(files.text("proc/self/mountinfo"), 5)}
    for _, mount, kind, options in _rows(files.text("proc/mounts") or _USUAL_MOUNTS, 4):
        if kind in ("cgroup2", "cpuset") or (kind == "cgroup" and "cpuset" in options.split(",")):
            yield mount, tops.get(mount, "")


def _rows(table: str, width: int) -> list[list[str]]:
    """The first columns of a mount table, in which a space or a backslash is written in octal."""
    rows = (line.split(" ")[:width] for line in table.splitlines())
    return [[cell.replace("\\040", " ").replace("\\134", "\\") for cell in row] for row in rows if len(row) == width]
