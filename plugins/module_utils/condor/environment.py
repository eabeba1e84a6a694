"""The environment of HTCondor's daemons, on which their configuration can depend."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from contextlib import suppress

from .. import kernel
from . import processes


def of_daemons() -> dict[str, str]:
    """That of the running master. Where none runs, or a container hides it, what systemd gives one."""
    startd = processes.find_startd()
    with suppress(PermissionError):
        if startd and (entries := kernel.read(f"/proc/{startd.parent}/environ", 1 << 20)):
            return _variables(entries.split("\0"))
    files = re.findall(r"^(.*) \(ignore_errors=", unit_property("EnvironmentFiles"), re.MULTILINE)
    lines = (line for file in files for line in kernel.read(file).splitlines() if not line.lstrip().startswith("#"))
    in_files = {name.strip(): value.strip().strip("\"'") for name, value in _variables(list(lines)).items()}
    return _variables(shlex.split(unit_property("Environment"))) | in_files


def unit_property(names: str) -> str:
    """Of condor.service, a line for each."""
    if not os.path.isdir("/run/systemd/system"):  # only the wrapper and restarts need systemd
        return ""
    query = ["systemctl", "show", "condor.service", f"--property={names}", "--value"]
    return subprocess.run(query, capture_output=True, text=True, timeout=30).stdout


def _variables(entries: list[str]) -> dict[str, str]:
    return {name: value for name, equals, value in (entry.partition("=") for entry in entries) if name and equals}
