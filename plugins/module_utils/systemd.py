"""Runs systemd's tools."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence


class SystemdError(Exception):
    """One of systemd's tools has failed."""


def control(*arguments: str) -> None:
    """Runs systemctl with these arguments, and raises SystemdError if it fails."""
    _call("systemctl", *arguments)


def run(unit: str, description: str, command: Sequence[str], properties: Mapping[str, str] | None = None) -> None:
    """Starts a command as a transient unit. `unit` is the path that the unit's file will have."""
    settings = [f"--property={name}={value}" for name, value in (properties or {}).items()]
    _call(
        "systemd-run", "--collect", "--unit", os.path.basename(unit), "--description", description, *settings, *command
    )


def _call(*command: str) -> None:
    """Runs a command, and raises SystemdError with its stderr if it fails."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise SystemdError(f"{' '.join(command[:3])} failed: {done.stderr.strip()}")
