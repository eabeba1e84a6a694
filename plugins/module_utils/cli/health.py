"""`corepin health`: one line and the exit status of a Nagios plugin. It needs no root."""

from __future__ import annotations

import argparse
import json
from collections.abc import Mapping
from typing import Any

from .. import paths, service_client
from ..service.publish import health
from ..service.support.reasons import BY_CHOICE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--socket", default=paths.SOCKET, help="the service's socket")


def run(args: argparse.Namespace) -> int:
    node, problems = examine(args.socket)
    level = health.level_of(problems)
    line = summary(node) if node and not problems else "; ".join(each.message for each in problems).replace("|", "/")
    print(f"COREPIN {level.name} - {' '.join(line.split())}")
    return level


def examine(socket: str) -> tuple[dict[str, Any] | None, list[health.Problem]]:
    """Returns the service's snapshot, if it gives one, and the node's problems."""
    try:
        node = json.loads(service_client.ask(socket, "status", health.PATIENCE_SECONDS))
    except (service_client.Refusal, ValueError) as refusal:
        return None, health.problems(None, str(refusal))
    return node, health.problems(node)


def summary(node: Mapping[str, Any]) -> str:
    jobs = node["jobs"]
    pinned, split = (sum(job[name] for job in jobs) for name in ("pinned", "split"))
    unpinned = sum(not job["pinned"] and job["reason_code"] not in BY_CHOICE for job in jobs)
    return f"new jobs are pinned | pinned={pinned} unpinned={unpinned} split={split}"
