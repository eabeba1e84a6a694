"""`corepin health` prints one line and exits as a Nagios plugin does. It needs no root."""

from __future__ import annotations

import argparse
from collections import Counter

from .. import paths, service_client
from ..service.publish import health
from ..service.support.status import NodeStatus, Problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")


def run(args: argparse.Namespace) -> int:
    """Prints the node's problems or, if it has none, its job counts. Returns the Nagios exit status."""
    node, problems = examine(args.socket)
    level = health.level_of(problems)
    # Nagios takes whatever follows a "|" for performance data.
    messages = "; ".join(each.message for each in problems).replace("|", "/")
    line = summary(node) if node and not problems else messages
    print(f"COREPIN {level.name} - {' '.join(line.split())}")
    return level


def examine(socket: str) -> tuple[NodeStatus | None, list[Problem]]:
    """Returns the service's snapshot, or None if the service gives none, and the node's problems."""
    try:
        node = NodeStatus.loads(service_client.ask(socket, "status", health.TIMEOUT_SECONDS))
    except (service_client.Refusal, ValueError) as refusal:
        return None, health.problems(None, str(refusal))
    return node, health.problems(node)


def summary(node: NodeStatus) -> str:
    """Returns the line for a healthy node, with its job counts as Nagios performance data."""
    states = Counter(job.state for job in node.jobs)
    split = sum(job.split for job in node.jobs)
    return f"new jobs are pinned | pinned={states['pinned']} unpinned={states['unpinned']} split={split}"
