"""Runs HTCondor's command-line tools."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class CondorError(Exception):
    """A CondorError says that one of HTCondor's tools has failed, or that HTCondor is not as it must be."""


def locate(tool: str, directory: str = "") -> str | None:
    """Returns the tool's path from `directory`, PATH or the system's directories, or None if it is missing."""
    return shutil.which(tool, path=os.pathsep.join(filter(None, [directory, os.environ.get("PATH"), SYSTEM_PATH])))


def run(
    tool: str, *arguments: str, directory: str = "", timeout: float = 30, variables: Mapping[str, str] | None = None
) -> str:
    """Runs a tool and returns its output.

    `directory` is searched first for the tool, and `variables` are added to the minimal environment in which it runs.
    Raises CondorError if the tool is missing, fails or times out.
    """
    try:
        done = subprocess.run(
            [_program(tool, directory), *arguments],
            env={**_environment(), **(variables or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise CondorError(f"{tool} did not answer within {timeout:g} s") from None
    if done.returncode:
        raise CondorError(f"{tool} failed: {(done.stderr or done.stdout).strip()[-1000:]}")
    return done.stdout


def start(tool: str, *arguments: str, directory: str = "") -> subprocess.Popen[bytes]:
    """Starts a tool without waiting for it. Both its output and its errors arrive on `stdout`."""
    command = [_program(tool, directory), *arguments]
    return subprocess.Popen(
        command, env=_environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )


def _program(tool: str, directory: str) -> str:
    """Returns the tool's path, and raises CondorError if it is missing."""
    if not (program := locate(tool, directory)):
        raise CondorError(f"HTCondor is not installed: there is no {tool}. Install HTCondor 23.0 or later first.")
    return program


def _environment() -> dict[str, str]:
    """Returns a minimal environment for the tools.

    The caller's own is not passed on, since OMP_NUM_THREADS or _CONDOR_* in it would change what the tools report.
    """
    return {"PATH": SYSTEM_PATH, **{name: os.environ[name] for name in ["CONDOR_CONFIG"] if name in os.environ}}
