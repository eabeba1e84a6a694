"""Computes the affinity mask that each way to pin gives each copy of a job, starting from an empty machine.

A way is one of the methods that a measurement compares: no pinning, HTCondor's own, or a setting of corepin's.
"""

from __future__ import annotations

from ...placement.allocator import CpuAllocator
from ...topology.model import Cpus
from ..replay.simulation import CorepinNode, ReplayedJob, Rules, StockNode

Masks = tuple[Cpus, ...]

UNPINNED, HTCONDOR = STOCK = ("unpinned", "htcondor")
# The first way is the role's default. Of two ways that do equally well, the earlier is recommended.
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
    """Returns the masks of the copies under each way.

    If two of corepin's ways give the same masks, the later one is left out, unless it is in `ALWAYS_SHOWN`.
    """
    ours: dict[str, Masks] = {}
    for way, rules in OURS.items():
        found = _masks_under(CorepinNode(empty.without(()), rules), size, copies)
        if way in ALWAYS_SHOWN or found not in ours.values():
            ours[way] = found
    return {
        UNPINNED: (empty.layout.cpus,) * copies,
        HTCONDOR: _masks_under(StockNode.like(empty), size, copies),
        **ours,
    }


def _masks_under(node: StockNode | CorepinNode, size: int, copies: int) -> Masks:
    """Returns the masks that the simulated node gives the copies, assuming that each keeps its CPUs busy.

    The masks are sorted, so that two ways that are alike give equal results.
    """
    own = [node.cpus_of(node.start(copy, ReplayedJob(size))[copy]) for copy in range(copies)]
    loans = node.loans(dict.fromkeys(range(copies), size))
    return tuple(sorted((cpus.union(loans.get(copy, ())) for copy, cpus in enumerate(own)), key=sorted))


def group_vars(way: str) -> dict[str, str]:
    """Returns the role's variables that select this way."""
    rules = OURS[way]
    fill = {"execute_node_fill": rules.fill} if rules.confine == "cpus" else {}
    lend = {"execute_node_lend_cpus": rules.lend} if rules.lend else {}
    return {"execute_node_confine": rules.confine, **fill, **lend}
