"""A node's files as a tree on the controller, for another tool to ship."""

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
    return f"{DIRECTORY}/{quote(host, safe='@:') if host.strip('.') else '%2E' * len(host)}"


def files_of(host: str, plan: NodePlan) -> dict[str, bytes]:
    """What is under /run belongs to the startd that runs now, so it is left out."""
    texts = {path: text.encode() for path, text in plan.texts.items() if not path.startswith(paths.RUN)}
    contents = texts | programs.installed(plan.service)
    return {"/".join([directory(host), *PureWindowsPath(path).parts[1:]]): each for path, each in contents.items()}


def lines(nodes: Mapping[str, Progress]) -> Iterator[str]:
    plans = {host: node.plan for host, node in nodes.items() if node.plan}
    yield f"Rendered the files of {len(plans)} of {len(nodes)} execute nodes."
    yield from by_message((host, node.message) for host, node in nodes.items() if not node.plan)
    yield from by_message((host, note) for host, plan in plans.items() for note in plan.notes)
    advice = "Ship these files while HTCondor is stopped, since they change: "
    yield from by_message(
        (host, advice + "; ".join(plan.restart.owed)) for host, plan in plans.items() if plan.restart.owed
    )
