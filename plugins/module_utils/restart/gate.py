"""The settings that close a startd to new jobs, keep a drain from evicting those that it has, and tell the pool."""

from __future__ import annotations

from pathlib import Path

from .. import files, paths
from .line import REPEAT_SECONDS
from .record import Order

SETTINGS = {"START": "False", "MAXJOBRETIREMENTTIME": "1000000000"}
# This attribute of the master's ad holds the time of the node's bid for a place, or one of the two values below.
MARK = "CorepinRestart"
HAS_PLACE = 0
HAS_REJECTED = -1


def hook(config_file: str) -> str:
    return str(Path(config_file).with_name(paths.CLOSING_HOOK_NAME))


def mark(config_file: str, master_pid: int, value: int) -> None:
    """Gives the master this mark and leaves the startd open, once the daemons have read their files again."""
    _write_mark(value)
    _write_hook(config_file, {master_pid: paths.PLACE})


def put_up(order: Order, startd_pid: int, master_pid: int) -> None:
    # The daemon's prefix beats every file of the site's.
    prefixes = ["STARTD.", *(f"STARTD.SLOT_TYPE_{number}_" for number in order.slot_types)]
    lines = (f"{prefix}{knob} = {value}\n" for prefix in prefixes for knob, value in SETTINGS.items())
    files.write(paths.CLOSING, "".join(lines).encode())
    _write_mark(HAS_PLACE)
    _write_hook(order.config_file, {startd_pid: paths.CLOSING, master_pid: paths.PLACE})


def take_down(config_file: str) -> None:
    """The startd is open, and its place is free, once the daemons have read their files again."""
    files.remove(hook(config_file), paths.PLACE)


def _write_mark(value: int) -> None:
    text = (
        f"{MARK} = {value}\n"
        f"SYSTEM_MASTER_ATTRS = $(SYSTEM_MASTER_ATTRS) {MARK}\n"
        f"MASTER.MASTER_UPDATE_INTERVAL = {REPEAT_SECONDS}\n"
    )
    files.write(paths.PLACE, text.encode())


def _write_hook(config_file: str, by_pid: dict[int, str]) -> None:
    """Writes a config file that makes each of these pids, and no other process, include its file.

    Only the process with that pid can follow a path through /proc/self/task/PID. So the next startd is open, even if
    this program dies.
    """
    includes = "".join(f"include ifexist : /proc/self/task/{pid}/root{path}\n" for pid, path in by_pid.items())
    files.write(hook(config_file), f"# Exists while corepin restarts the startd.\n{includes}".encode())
