"""Reads the switch with which an admin stops the pinning of new jobs. plugin_utils/node_files/switch.sh sets it."""

from __future__ import annotations

import re
from pathlib import Path

from . import paths

CODE = "switched_off"
HOW_TO_END = "run corepin.htcondor.on, or `corepin on` on the node"
NOTE = f"Pinning is switched off, and a run leaves it so. To pin new jobs again, {HOW_TO_END}."


def notice() -> str:
    """Returns a message that pinning is off and how to switch it on, or "" if it is on.

    The message adds since when, by whom and why, as far as the switch's file says.
    """
    try:
        text = Path(paths.SWITCHED_OFF).read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return ""
    fields = re.findall(r"^# (since|by|reason): (.+)", text, re.MULTILINE)
    details = ", ".join(f"{name} {value}" if name != "reason" else f'"{value}"' for name, value in fields)
    in_brackets = f" ({details})" if details else ""
    return f"pinning is switched off{in_brackets}, so new jobs start unpinned; {HOW_TO_END}"
