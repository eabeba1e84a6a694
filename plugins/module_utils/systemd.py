"""Runs systemd's tools."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping, Sequence


class SystemdError(Exception):
    pass


def control(*arguments: str) -> None:
    _call("systemctl", *arguments)


def run(unit: str, description: str, command: Sequence[str], properties: Mapping[str, str] | None = None) -> None:
    """Starts the transient unit whose file will be `unit`."""
    settings = [f"--property={name}={value}" for name, value in (properties or {}).items()]
    _call(
        "systemd-run", "--collect", "--unit", os.path.basename(unit), "--description", description, *settings, *command
    )


def _call(*command: str) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    if done.returncode:
        raise SystemdError(f"{' '.join(command[:3])} failed: {done.stderr.strip()}")
