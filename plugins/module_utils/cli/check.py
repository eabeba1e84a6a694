"""`corepin check` tells whether a job that started now would be pinned."""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path

from .. import paths, service_client, switch
from ..policy import Policy

TIMEOUT_SECONDS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")
    parser.add_argument("--wait", type=float, default=TIMEOUT_SECONDS, help="seconds to wait for the service")


def run(args: argparse.Namespace) -> int:
    """Prints CpuPinningReady as a ClassAd attribute, and returns 0 if it is true or 1 if it is false."""
    try:
        if notice := switch.notice():
            raise service_client.Refusal(notice)
        service_client.ask(args.socket, "check", args.wait)
        _require_config_file()
    except service_client.Refusal as refusal:
        print("CpuPinningReady = False")
        print(f"corepin: {refusal}", file=sys.stderr)
        return 1
    print("CpuPinningReady = True")
    return 0


def _require_config_file() -> None:
    """Raises Refusal if our HTCondor config file is gone.

    A tool that manages HTCondor's config directory may purge the files that it does not know.
    """
    with suppress(OSError, ValueError):  # the service goes on with the last policy that it could read
        config = Policy.loads(Path(paths.POLICY).read_text()).config_file
        if config and not os.path.exists(config):
            raise service_client.Refusal(f"{config} is gone, so jobs run unpinned; run corepin.htcondor.site")
