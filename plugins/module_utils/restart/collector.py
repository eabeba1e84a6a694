"""Asks the collector about the line of restarts, and tells it of this node's bid through the master's ad.

line.py explains the line, its tickets and bids. A mark is the attribute of a master's ad that shows a bid, a ticket or
a rejected configuration.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable

from .. import paths
from ..condor import classad, tools
from ..condor.classad import Ad
from . import gate
from .gate import HAS_REJECTED, HAS_TICKET, MARK
from .line import Pool
from .record import Record

BID_SECONDS = 300  # After this time, the bid of a program that was killed no longer counts.

# A ticket or a rejection always counts, and a bid counts until it is BID_SECONDS old. The node's clock and the
# collector's may disagree, so the bid's age is a sum: from the bid to the ad by the node's clock, and from the ad's
# arrival until now by the collector's.
_IS_MARKED = f"{MARK} <= {HAS_TICKET} || MyCurrentTime - {MARK} + time() - LastHeardFrom < {BID_SECONDS}"
_CONSTRAINT = f"({_IS_MARKED}) =?= true || (SlotID == 1 || Draining =?= true) && DynamicSlot =!= true"


def pool_of(ads: Iterable[Ad]) -> Pool:
    """Returns the pool that these ads of slots and of marked masters describe."""
    nodes, draining, marks = set(), set(), {}
    for ad in ads:
        nodes.add(node := ad.string("Machine"))
        if ad.is_true("Draining"):
            draining.add(node)
        if ad.raw(MARK):
            marks[node] = int(ad.raw(MARK))
    out_of_service = draining | {node for node, mark in marks.items() if mark == HAS_TICKET}
    rejected = {node for node, mark in marks.items() if mark == HAS_REJECTED}
    bids = {node: mark for node, mark in marks.items() if node not in out_of_service and node not in rejected}
    return Pool(frozenset(nodes), frozenset(out_of_service), bids, frozenset(rejected))


class CollectorMessenger:
    """A CollectorMessenger implements `line.Messenger` with condor_status and the master's ad."""

    def __init__(self, record: Record, reconfigure_master: Callable[[], None]) -> None:
        self._record, self._reconfigure_master = record, reconfigure_master
        self._collector, self._asked_at = "", 0.0

    def pool(self) -> Pool:
        # Of several central managers, every node must ask the same one, in whatever order it lists them.
        listed = tools.run("condor_config_val", "-subsystem", "TOOL", "COLLECTOR_HOST")
        self._collector, self._asked_at = min(listed.replace(",", " ").split(), default=""), time.monotonic()
        return pool_of(self._ads("-any", "-constraint", _CONSTRAINT, "-attributes", f"Machine,Draining,{MARK}"))

    def collector_uptime(self) -> float:
        # The answer may hold other collectors' ads too. A collector renews the statistics only in its own ad for each
        # query, so its own is the ad with the newest statistics.
        ads = self._ads("-collector", "-attributes", "StatsLifetime,StatsLastUpdateTime")
        own = max(ads, key=lambda ad: ad.integer("StatsLastUpdateTime") or 0, default=None)
        lifetime = own.integer("StatsLifetime") if own else None
        return (lifetime or 0) - (time.monotonic() - self._asked_at)

    def bid(self) -> int:
        made_at = int(time.time())
        gate.mark(self._record.order.config_file, self._record.master[0], made_at)
        self._reconfigure_master()
        return made_at

    def withdraw(self) -> None:
        if os.path.exists(paths.RESTART_MARK):
            gate.remove(self._record.order.config_file)
            self._reconfigure_master()

    def _ads(self, *query: str) -> list[Ad]:
        """Returns the ads that the collector chosen by `pool` gives for these arguments of condor_status."""
        return list(classad.split(tools.run("condor_status", "-pool", self._collector, *query, "-long")))
