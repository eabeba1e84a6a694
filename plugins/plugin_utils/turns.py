"""Which nodes may restart now, so that only a set share of the fleet is out of service."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from ..module_utils.restart.states import Turn
from .progress import Progress, Verdict


def places(limit: str, fleet: int) -> int:
    """`limit` is a count, or a share such as "10%". A share is rounded down, but lets one node through."""
    return max(1, math.floor(fleet * float(limit[:-1]) / 100)) if limit.endswith("%") else int(limit)


def next_wave(nodes: Mapping[str, Progress], ready: Collection[str], out: Collection[str], fleet: int) -> list[str]:
    """Of the `ready` hosts that are due, the emptiest first. The strictest limit among them holds."""
    if any(node.verdict.stops_the_roll_out for node in nodes.values()):
        return []
    due = {
        host: node.plan
        for host, node in nodes.items()
        if host in ready
        and host not in out
        and node.plan
        and node.turn is Turn.DUE
        and node.verdict is not Verdict.PENDING
    }
    allowed = min((places(plan.restart.limit, fleet) for plan in due.values()), default=0)
    emptiest_first = sorted((plan.running.jobs if plan.running else 0, host) for host, plan in due.items())
    return [host for _, host in emptiest_first[: max(0, allowed - len(out))]]
