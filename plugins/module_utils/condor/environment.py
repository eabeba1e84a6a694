"""Finds the environment of HTCondor's daemons, on which their configuration can depend."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from contextlib import suppress

from .. import kernel
from . import processes


def of_daemons() -> dict[str, str]:
    """Returns the environment of the condor_master that has started the running startd.

    If no startd runs, or a container hides that environment, this returns the one that systemd would give a master.
    """
    startd = processes.find_startd()
    with suppress(PermissionError):
        if startd and (entries := kernel.read(f"/proc/{startd.parent}/environ", 1 << 20)):
            return _variables(entries.split("\0"))
    files = re.findall(r"^(.*) \(ignore_errors=", unit_property("EnvironmentFiles"), re.MULTILINE)
    lines = (line for file in files for line in kernel.read(file).splitlines() if not line.lstrip().startswith("#"))
    in_files = {name.strip(): value.strip().strip("\"'") for name, value in _variables(list(lines)).items()}
    return _variables(shlex.split(unit_property("Environment"))) | in_files


def unit_property(names: str) -> str:
    """Returns the values of these comma-separated properties of condor.service, one on each line."""
    if not os.path.isdir("/run/systemd/system"):  # A node may lack systemd, which only the wrapper and restarts need.
        return ""
    query = ["systemctl", "show", "condor.service", f"--property={names}", "--value"]
    return subprocess.run(query, capture_output=True, text=True, timeout=30).stdout


def _variables(entries: list[str]) -> dict[str, str]:
    """Returns the variables that these NAME=VALUE entries set."""
    return {name: value for name, equals, value in (entry.partition("=") for entry in entries) if name and equals}
