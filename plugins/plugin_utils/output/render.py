"""Lays out each node's planned files as a tree on the controller, for another tool to ship."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from urllib.parse import quote

from ...module_utils import paths
from ...module_utils.rollout.node_plan import NodePlan
from .. import programs
from ..progress import Progress
from .hosts import by_message

DIRECTORY = "corepin-files"


def directory(host: str) -> str:
    """Returns the directory for a host's files. The name is escaped, so that it cannot lead out of DIRECTORY."""
    is_only_dots = not host.strip(".")
    name = host.replace(".", "%2E") if is_only_dots else quote(host, safe="@:")
    return f"{DIRECTORY}/{name}"


def files_of(host: str, plan: NodePlan) -> dict[str, bytes]:
    """Returns the content of a node's planned files, by their paths under the output directory.

    The files under /run belong to the startd that runs now, so they are left out.
    """
    texts = {path: text.encode() for path, text in plan.texts.items() if not path.startswith(paths.RUN)}
    contents = texts | programs.installed(plan.service)
    # PureWindowsPath drops the root of both a Linux path and a Windows path.
    return {"/".join([directory(host), *PureWindowsPath(path).parts[1:]]): each for path, each in contents.items()}


def lines(nodes: Mapping[str, Progress]) -> Iterator[str]:
    """Yields the lines that the `render` playbook prints."""
    plans = {host: node.plan for host, node in nodes.items() if node.plan}
    yield f"Rendered the files of {len(plans)} of {len(nodes)} execute nodes."
    yield from by_message((host, node.message) for host, node in nodes.items() if not node.plan)
    yield from by_message((host, note) for host, plan in plans.items() for note in plan.notes)
    advice = "Ship these files while HTCondor is stopped, since they change: "
    yield from by_message(
        (host, advice + "; ".join(plan.restart.needed_for)) for host, plan in plans.items() if plan.restart.needed_for
    )
