"""`corepin metrics`: the node's state as Prometheus text."""

from __future__ import annotations

import argparse
import sys

from .. import paths
from ..service.measure import usage
from ..service.publish import metrics
from .health import examine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")


def run(args: argparse.Namespace) -> int:
    node, problems = examine(args.socket)
    if not node:
        print(f"corepin: {'; '.join(each.message for each in problems)}", file=sys.stderr)
    print(metrics.text(node and usage.measured(node), problems), end="")
    return 0 if node else 1
