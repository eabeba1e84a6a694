"""Which nodes may restart now, so that only a set share of the fleet is out of service."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any


def places(limit: str, fleet: int) -> int:
    """`limit` is a count, or a share such as "10%". A share is rounded down, but lets one node through."""
    return max(1, math.floor(fleet * float(limit[:-1]) / 100)) if limit.endswith("%") else int(limit)


def next_turns(surveyed: Mapping[str, Mapping[str, Any] | None], probes: Iterable[Mapping[str, Any]] = ()) -> list[str]:
    """Of those whose `turn` is "due", the emptiest first. The strictest `limit` among them holds.

    A host without a survey is None, and has a `stat` of its restart's unit among the `probes`.
    """
    nodes = {name: node for name, node in surveyed.items() if node}
    due = sorted((int(node["jobs"]), name) for name, node in nodes.items() if node["turn"] == "due")
    out = sum(node["turn"] in ("restarting", "draining", "failed") for node in nodes.values())
    out += sum(probe.get("stat", {}).get("exists", False) for probe in probes)
    allowed = min((places(str(nodes[name]["limit"]), len(surveyed)) for _, name in due), default=0)
    return [name for _, name in due[: max(0, allowed - out)]]
