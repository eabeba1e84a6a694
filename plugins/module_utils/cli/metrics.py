"""`corepin metrics`: the node's state as Prometheus text."""

from __future__ import annotations

import argparse

from .. import paths
from ..service.publish import metrics
from ..service_client import Refusal
from . import status


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")


def run(args: argparse.Namespace) -> int:
    try:
        print(metrics.text(status.snapshot(args.socket)), end="")
    except Refusal:
        print(metrics.text(None), end="")
        raise
    return 0
