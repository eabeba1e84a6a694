"""`corepin check`: whether a job that started now would be pinned, as an attribute for STARTD_CRON."""

from __future__ import annotations

import argparse
import sys

from ... import paths, service_client

PATIENCE_SECONDS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")
    parser.add_argument("--wait", type=float, default=PATIENCE_SECONDS, help="seconds to wait for the service")


def run(args: argparse.Namespace) -> int:
    try:
        service_client.ask(args.socket, "check", args.wait)
    except service_client.Refusal as refusal:
        print("CpuPinningReady = False")
        print(f"corepin: {refusal}", file=sys.stderr)
        return 1
    print("CpuPinningReady = True")
    return 0
