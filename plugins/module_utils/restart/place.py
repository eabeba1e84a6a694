"""The pool has only so many places for nodes that are out of service. The collector tells who has or wants one.

A node first bids for a place, and then asks the collector until it sees its own bid. It closes only if there is a place
for every bidder that it sees, and it withdraws if it is not among the first by time and name. Of any nodes that close,
the last to bid has seen all the others, so neither slow updates nor wrong clocks can break the limit.

The bid is in the master's ad, because the startd has none while it restarts.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from ..condor import classad, tools
from ..condor.classad import Ad
from .gate import HELD, MARK

PATIENCE_SECONDS = 60
BID_SECONDS = 300  # after which the bid of a run that was killed no longer counts
POLL_SECONDS = 0.5

# By differences within one clock, since the node's and the collector's may disagree.
_COUNTS = f"{MARK} == {HELD} || MyCurrentTime - {MARK} + time() - LastHeardFrom < {BID_SECONDS}"


class NoPlace(Exception):
    """The pool has as many nodes out of service as it may."""


@dataclass(frozen=True)
class Pool:
    """Its execute nodes, by the attribute `Machine`."""

    nodes: frozenset[str]
    out: frozenset[str]
    bids: dict[str, int]

    @classmethod
    def of(cls, slots: Iterable[Ad], draining: Iterable[Ad], masters: Iterable[Ad]) -> Pool:
        marks = {ad.string("Machine"): ad.integer(MARK) or HELD for ad in masters}
        out = {ad.string("Machine") for ad in draining} | {node for node, mark in marks.items() if mark == HELD}
        bids = {node: mark for node, mark in marks.items() if node not in out}
        return cls(frozenset({*(ad.string("Machine") for ad in slots), *marks}), frozenset(out), bids)

    def has_room_for(self, node: str, limit: str) -> bool:
        """Whether the pool has a place for this node and for every other bidder.

        Raises NoPlace if this node is too far back in the line. Returns False while later bidders have yet to withdraw.
        """
        bidders = sorted(self.bids.keys() | {node}, key=lambda each: (self.bids.get(each, math.inf), each))
        line, allowed = [*sorted(self.out - {node}), *bidders], places(limit, len(self.nodes))
        if (ahead := line.index(node)) >= allowed:
            raise NoPlace(", ".join(line[: min(ahead, 3)]) + (f" and {ahead - 3} more" if ahead > 3 else ""))
        return len(line) <= allowed


def places(limit: str, nodes: int) -> int:
    """`limit` is a count, or a share such as "10%". A share is rounded down, but lets one node through."""
    return max(1, math.floor(nodes * float(limit[:-1]) / 100)) if limit.endswith("%") else int(limit)


def ask_collector() -> Pool:
    """Raises CondorError where it does not answer."""

    def ads(constraint: str, *kind: str) -> list[Ad]:
        query = [*kind, "-constraint", constraint, "-long", "-attributes", f"Machine,{MARK}"]
        return list(classad.split(tools.run("condor_status", *query)))

    return Pool.of(ads("SlotID == 1 && DynamicSlot =!= true"), ads("Draining =?= true"), ads(_COUNTS, "-master"))


def win(node: str, limit: str, bid: Callable[[int], None], ask: Callable[[], Pool] = ask_collector) -> None:
    """Returns once the node may close. Otherwise it raises NoPlace or CondorError, and the caller must withdraw."""
    ask().has_room_for(node, limit)
    began, made_at = time.monotonic(), int(time.time())
    bid(made_at)
    while True:
        pool = ask()
        is_seen = pool.bids.get(node) == made_at
        if is_seen and pool.has_room_for(node, limit):
            return
        if time.monotonic() - began > PATIENCE_SECONDS:
            if is_seen:
                raise NoPlace(", ".join(sorted(pool.bids.keys() - {node})))
            raise tools.CondorError(f"after {PATIENCE_SECONDS} s it does not show {MARK} in this node's master ad")
        time.sleep(POLL_SECONDS)


def await_release(node: str) -> None:
    """Waits until the collector shows this node's place as free, so that the run's next node can take it."""
    deadline = time.monotonic() + PATIENCE_SECONDS / 4
    with suppress(tools.CondorError):
        while time.monotonic() < deadline and node in (pool := ask_collector()).out | pool.bids.keys():
            time.sleep(POLL_SECONDS)
