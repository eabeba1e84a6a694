"""Runs HTCondor's command-line tools."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class CondorError(Exception):
    pass


def locate(tool: str, directory: str = "") -> str | None:
    return shutil.which(tool, path=os.pathsep.join(filter(None, [directory, os.environ.get("PATH"), SYSTEM_PATH])))


def run(
    tool: str, *arguments: str, directory: str = "", timeout: float = 30, variables: Mapping[str, str] | None = None
) -> str:
    program = locate(tool, directory)
    if not program:
        raise CondorError(f"HTCondor is not installed: there is no {tool}. Install HTCondor 23.0 or later first.")
    # Not the caller's environment: OMP_NUM_THREADS or _CONDOR_* there would change what the tools report.
    environment = {"PATH": SYSTEM_PATH, **{name: os.environ[name] for name in ["CONDOR_CONFIG"] if name in os.environ}}
    try:
        done = subprocess.run(
            [program, *arguments],
            env={**environment, **(variables or {})},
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
