"""Which of a run's nodes should ask the pool for a place next. The pool has the last word."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from ..module_utils.restart.place import places
from ..module_utils.restart.states import RestartStage
from .progress import NodeVerdict, Progress

MAX_UNANSWERED = 3  # nodes that could not ask the collector, after which it is taken to be down


def next_wave(nodes: Mapping[str, Progress], ready: Collection[str], fleet: int) -> list[str]:
    """Of the `ready` hosts that are due, the emptiest first. The strictest limit among them holds."""
    due = {
        host: node.plan
        for host, node in nodes.items()
        if host in ready and node.plan and node.stage is RestartStage.DUE and node.verdict is not NodeVerdict.PENDING
    }
    unanswered = {host for host, plan in due.items() if plan.restart.held_back and not nodes[host].found_full_at}
    if not due or len(unanswered) >= MAX_UNANSWERED or any(node.verdict.stops_the_roll_out for node in nodes.values()):
        return []
    if max(node.found_full_at for node in nodes.values()) > max(node.came_back_at for node in nodes.values()):
        return []
    allowed = min(places(plan.restart.limit, fleet) for plan in due.values())
    out = sum(node.stage.is_out_of_service for node in nodes.values())
    by_jobs = sorted((plan.running.jobs if plan.running else 0, host) for host, plan in due.items())
    return [host for _, host in by_jobs if host not in unanswered][: max(0, allowed - out)]
