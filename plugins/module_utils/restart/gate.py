"""Writes the gate, which is the set of config files that close a startd for its restart and show the node's mark.

A closed startd takes no new jobs, and a drain does not evict those that it has. The mark tells the pool of the node's
bid, restart ticket or rejected configuration, which line.py explains. The daemons notice each change here only when
they next read their configuration.
"""

from __future__ import annotations

from pathlib import Path

from .. import files, paths
from .line import REPEAT_SECONDS
from .record import Order

SETTINGS = {"START": "False", "MAXJOBRETIREMENTTIME": "1000000000"}
# The mark is this attribute of the master's ad. It holds the time of the node's bid, or one of the two values below.
MARK = "CorepinRestart"
HAS_TICKET = 0
HAS_REJECTED = -1


def hook_path(config_file: str) -> str:
    """Returns the path of the file, beside our `config_file`, through which the daemons include the gate's files."""
    return str(Path(config_file).with_name(paths.CLOSING_HOOK_NAME))


def mark(config_file: str, master_pid: int, value: int) -> None:
    """Puts this value into the master's ad as the node's mark, and leaves the startd open."""
    _write_mark(value)
    _write_hook(config_file, {master_pid: paths.RESTART_MARK})


def close(order: Order, startd_pid: int, master_pid: int) -> None:
    """Closes the startd with this pid to new jobs, and marks the node as holding a restart ticket."""
    # With the daemon's prefix, these knobs beat those in every file of the site's.
    prefixes = ["STARTD.", *(f"STARTD.SLOT_TYPE_{number}_" for number in order.slot_types)]
    lines = (f"{prefix}{knob} = {value}\n" for prefix in prefixes for knob, value in SETTINGS.items())
    files.write(paths.CLOSING, "".join(lines).encode())
    _write_mark(HAS_TICKET)
    _write_hook(order.config_file, {startd_pid: paths.CLOSING, master_pid: paths.RESTART_MARK})


def remove(config_file: str) -> None:
    """Removes the gate's hook and mark, which opens the startd and gives up the node's bid or restart ticket."""
    files.remove(hook_path(config_file), paths.RESTART_MARK)


def _write_mark(value: int) -> None:
    """Writes the file that makes the master advertise this mark, and repeat its ad every few seconds."""
    text = (
        f"{MARK} = {value}\n"
        f"SYSTEM_MASTER_ATTRS = $(SYSTEM_MASTER_ATTRS) {MARK}\n"
        f"MASTER.MASTER_UPDATE_INTERVAL = {REPEAT_SECONDS}\n"
    )
    files.write(paths.RESTART_MARK, text.encode())


def _write_hook(config_file: str, by_pid: dict[int, str]) -> None:
    """Writes a config file that makes each of these pids, and no other process, include its file.

    Only the process with that pid can follow a path through /proc/self/task/PID. So the next startd is open, even if
    this program dies.
    """
    includes = "".join(f"include ifexist : /proc/self/task/{pid}/root{path}\n" for pid, path in by_pid.items())
    files.write(hook_path(config_file), f"# Exists while corepin restarts the startd.\n{includes}".encode())
