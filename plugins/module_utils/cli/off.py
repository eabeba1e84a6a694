"""`corepin off` stops the pinning of new jobs, until `corepin on` is run."""

from __future__ import annotations

import argparse
import os
import subprocess

from .. import paths


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reason", nargs="*", metavar="REASON", help="why; `corepin health` shows this to any user")


def run(args: argparse.Namespace) -> int:
    return set_switch("off", *args.reason)


def set_switch(position: str, *reason: str) -> int:
    """Runs the script that switches pinning "off" or "on", and returns its exit status."""
    if not os.path.exists(paths.SWITCH):
        raise ValueError(f"this machine has no pinning service. For the pool, run corepin.htcondor.{position}")
    return subprocess.call([paths.SWITCH, position, *reason])
