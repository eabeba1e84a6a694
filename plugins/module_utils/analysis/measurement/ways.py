"""The mask that each way to pin gives each copy of a job, on a machine that was empty."""

from __future__ import annotations

from ...placement.allocator import CpuAllocator
from ...topology.model import Cpus
from ..replay.simulation import Ours, ReplayedJob, Rules, Stock

Masks = tuple[Cpus, ...]

UNPINNED, HTCONDOR = STOCK = ("unpinned", "htcondor")
# The first is the role's default. Of two ways that do equally well, the earlier is recommended.
OURS = {"balance": Rules(), "numa_node": Rules(confine="numa_node"), "pack": Rules(fill="pack")}


def masks(empty: CpuAllocator, size: int, copies: int) -> dict[str, Masks]:
    """They are sorted, so two ways that use the machine alike have equal masks."""
    rules: dict[str, Stock | Ours] = {HTCONDOR: Stock.like(empty)}
    rules |= {way: Ours(empty.without(()), each) for way, each in OURS.items()}
    pinned = {
        way: tuple(
            sorted((rule.cpus_of(rule.start(copy, ReplayedJob(size))[copy]) for copy in range(copies)), key=sorted)
        )
        for way, rule in rules.items()
    }
    return {UNPINNED: (empty.layout.cpus,) * copies, **pinned}


def group_vars(way: str) -> dict[str, str]:
    rules = OURS[way]
    fill = {"execute_node_fill": rules.fill} if rules.confine == "cpus" else {}
    return {"execute_node_confine": rules.confine, **fill}
