"""`corepin metrics` prints the node's state in Prometheus's text format."""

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
    """Prints the metrics. If the service gives no snapshot, it prints the few that are known and returns 1."""
    node, problems = examine(args.socket)
    if not node:
        print(f"corepin: {'; '.join(each.message for each in problems)}", file=sys.stderr)
    print(metrics.text(node and usage.measured(node), problems), end="")
    return 0 if node else 1
