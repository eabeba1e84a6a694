"""The mask that each way to pin gives each copy of a job, on a machine that was empty."""

from __future__ import annotations

from ...placement.allocator import CpuAllocator
from ...topology.model import Cpus
from ..replay.simulation import Ours, ReplayedJob, Rules, Stock

Masks = tuple[Cpus, ...]

UNPINNED, HTCONDOR = STOCK = ("unpinned", "htcondor")
# The first is the role's default. Of two ways that do equally well, the earlier is recommended.
OURS = {
    "balance": Rules(),
    "numa_node": Rules(confine="numa_node"),
    "pack": Rules(fill="pack"),
    "l3_cache": Rules(confine="l3_cache"),
    "numa_node+anywhere": Rules(confine="numa_node", lend="anywhere"),
    "l3_cache+local": Rules(confine="l3_cache", lend="local"),
    "l3_cache+anywhere": Rules(confine="l3_cache", lend="anywhere"),
}
ALWAYS_SHOWN = ("balance", "numa_node", "pack")  # Programs that read the JSON may rely on these keys.


def masks(empty: CpuAllocator, size: int, copies: int) -> dict[str, Masks]:
    """Return each way's masks. One that repeats an earlier way of ours is left out, unless it is always shown."""
    ours: dict[str, Masks] = {}
    for way, rules in OURS.items():
        found = _masks_under(Ours(empty.without(()), rules), size, copies)
        if way in ALWAYS_SHOWN or found not in ours.values():
            ours[way] = found
    return {UNPINNED: (empty.layout.cpus,) * copies, HTCONDOR: _masks_under(Stock.like(empty), size, copies), **ours}


def _masks_under(rule: Stock | Ours, size: int, copies: int) -> Masks:
    """Every copy is taken to keep its CPUs busy. The masks are sorted, so two ways that are alike have equal ones."""
    own = [rule.cpus_of(rule.start(copy, ReplayedJob(size))[copy]) for copy in range(copies)]
    loans = rule.loans(dict.fromkeys(range(copies), size))
    return tuple(sorted((cpus.union(loans.get(copy, ())) for copy, cpus in enumerate(own)), key=sorted))


def group_vars(way: str) -> dict[str, str]:
    rules = OURS[way]
    fill = {"execute_node_fill": rules.fill} if rules.confine == "cpus" else {}
    lend = {"execute_node_lend_cpus": rules.lend} if rules.lend else {}
    return {"execute_node_confine": rules.confine, **fill, **lend}
