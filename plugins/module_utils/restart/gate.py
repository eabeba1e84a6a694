"""The settings that close a startd to new jobs, and keep a drain from evicting those that it has."""

from __future__ import annotations

from pathlib import Path

from .. import files, paths
from .record import Order

SETTINGS = {"START": "False", "MAXJOBRETIREMENTTIME": "1000000000"}


def hook(config_file: str) -> str:
    return str(Path(config_file).with_name(paths.CLOSING_HOOK_NAME))


def put_up(order: Order, startd_pid: int) -> None:
    """Only the process with that pid can follow the hook's path, so the next startd is open whatever becomes of us."""
    # The daemon's prefix beats every file of the site's.
    prefixes = ["STARTD.", *(f"STARTD.SLOT_TYPE_{number}_" for number in order.slot_types)]
    lines = (f"{prefix}{knob} = {value}\n" for prefix in prefixes for knob, value in SETTINGS.items())
    files.write(paths.CLOSING, "".join(lines).encode())
    include = f"include ifexist : /proc/self/task/{startd_pid}/root{paths.CLOSING}"
    files.write(hook(order.config_file), f"# Exists while corepin restarts the startd.\n{include}\n".encode())


def take_down(order: Order) -> None:
    """The startd is open once it has read its files again."""
    files.remove(hook(order.config_file))
