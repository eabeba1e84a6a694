"""Runs the line in which nodes wait for their restarts. The collector counts how many are out of service.

A node needs a restart ticket to close, and there are as many tickets as nodes may be out of service at once. A node
that sees a free ticket bids for it in its master's ad, and then asks the collector until it sees its own bid. It closes
only if there is a ticket for every bidder that it sees, and it withdraws if it is not among the first by time and name.
Of any nodes that close, the last to bid has seen all the others, so neither slow updates nor wrong clocks can break the
limit. The bid is in the master's ad, because the startd has no ad while it restarts.

A bid, a ticket that is held and a rejected configuration each show as a mark in that ad; see gate.py. A collector that
restarts forgets every ad. Masters therefore repeat their marks every few seconds, and no node believes a collector
until it has had time to hear them all.
"""

from __future__ import annotations

import math
import random
from dataclasses import dataclass
from typing import Protocol

from ..condor.tools import CondorError

REPEAT_SECONDS = 5  # A master that has a mark sends its ad this often.
WARM_UP_SECONDS = 12 * REPEAT_SECONDS  # A collector must have run for this long, since some ads are late or lost.
BID_TIMEOUT_SECONDS = 60  # A node waits this long to see its bid, and for later bidders to withdraw.
QUERIES_PER_SECOND = 2  # This is what the collector would get if every node of the pool were waiting.
SHORTEST_PAUSE_SECONDS = 5
LONGEST_ERROR_PAUSE_SECONDS = 600
NO_ANSWER = "the collector cannot tell how many nodes are out of service"
COLLECTOR_IS_NEW = "the collector has only just started, and may not know all nodes yet"


@dataclass(frozen=True)
class Pool:
    """A Pool is what the collector knows of the execute nodes, each of which is named by its attribute `Machine`."""

    nodes: frozenset[str]
    out_of_service: frozenset[str]
    bids: dict[str, int]  # The values are the times of the bids, by each bidder's own clock.
    rejected: frozenset[str]  # The startds of these nodes have rejected their configuration.

    def obstacle(self, node: str, limit: str) -> str:
        """Returns why this node cannot have a ticket now, or "" if it may bid for one or keep its bid.

        It cannot while any startd has rejected its configuration, or if the nodes that are out of service and the
        earlier bidders take all the tickets that `limit` allows.
        """
        if self.rejected:
            return f"the startd of {min(self.rejected)} has rejected its configuration, which stops the line"
        if self._queue_with(node).index(node) >= nodes_allowed(limit, len(self.nodes)):
            example = min(self.out_of_service - {node} or self.bids.keys() - {node})
            return f"execute_node_max_unavailable is {limit}, and {example} is among those that restart or drain"
        return ""

    def has_tickets_for_all_bidders(self, node: str, limit: str) -> bool:
        """Returns whether the limit would hold even if this node and every other bidder closed."""
        return len(self._queue_with(node)) <= nodes_allowed(limit, len(self.nodes))

    def _queue_with(self, node: str) -> list[str]:
        """Returns the other nodes that are out of service, and then the bidders in the order of their bids.

        `node` counts as a bidder, and comes last if the collector shows no bid of it.
        """
        bidders = sorted(self.bids.keys() | {node}, key=lambda each: (self.bids.get(each, math.inf), each))
        return [*(self.out_of_service - {node}), *bidders]


def nodes_allowed(limit: str, nodes: int) -> int:
    """Returns how many nodes a count such as "3" or a percentage such as "10%" allows, which is at least one."""
    return max(1, math.floor(nodes * float(limit[:-1]) / 100)) if limit.endswith("%") else int(limit)


class Messenger(Protocol):
    """A Messenger talks to the collector for a node, and may raise CondorError. collector.py implements it."""

    def pool(self) -> Pool:
        """Returns what the collector knows of the pool now."""

    def collector_uptime(self) -> float:
        """Returns for how many seconds the collector had run when it gave the last answer to `pool`."""

    def bid(self) -> int:
        """Puts a bid into the master's ad, and returns its time."""

    def withdraw(self) -> None:
        """Takes the node's bid out of the master's ad, if it has one there."""


class Turn:
    """A Turn is one node's wait in the line, from its first question to the collector until it may close."""

    def __init__(self, node: str, limit: str, messenger: Messenger) -> None:
        self.reason_to_wait = ""  # This is empty until the node's first try has failed.
        self.next_try: float = 0
        self._node, self._limit, self._messenger = node, limit, messenger
        self._pool_size = 0  # This is the largest size seen, since a collector that has just started knows too few.
        self._bid: int | None = None
        self._bid_made_at: float = 0
        self._failing_since: float | None = None

    def try_for_turn(self, now: float) -> bool:
        """Tries for a ticket, and returns whether the node has won one and may close.

        Before `next_try` it only returns False. Otherwise it asks the collector, and may make or withdraw a bid. After
        an error it returns False, and puts off the next try: the longer the errors have lasted, the later that is.
        """
        if now < self.next_try:
            return False
        try:
            return self._try_for_ticket(now)
        except (CondorError, OSError) as error:
            self._failing_since = now if self._failing_since is None else self._failing_since
            pause = min(now - self._failing_since, LONGEST_ERROR_PAUSE_SECONDS)
            cause = NO_ANSWER if isinstance(error, CondorError) else "it cannot ask for its turn"
            self.back_off(now, f"{cause}: {error}", pause)
            return False

    def back_off(self, now: float, reason: str, least_pause: float = 0) -> None:
        """Withdraws any bid, notes the reason, and puts off the next try by a random time that grows with the pool."""
        self._messenger.withdraw()
        self._bid, self.reason_to_wait = None, " ".join(reason.split())
        pause = max(SHORTEST_PAUSE_SECONDS, least_pause, self._pool_size / QUERIES_PER_SECOND)
        self.next_try = now + pause * random.uniform(0.5, 1.5)

    def _try_for_ticket(self, now: float) -> bool:
        """Returns whether the node has won a ticket, and otherwise makes, keeps or withdraws its bid.

        Raises CondorError if the collector has not shown the bid after BID_TIMEOUT_SECONDS.
        """
        pool = self._messenger.pool()
        self._pool_size = max(self._pool_size, len(pool.nodes))
        is_bid_seen = self._bid is not None and pool.bids.get(self._node) == self._bid
        has_won = is_bid_seen and pool.has_tickets_for_all_bidders(self._node, self._limit)
        obstacle = pool.obstacle(self._node, self._limit)
        if not obstacle and (has_won or self._bid is None) and self._messenger.collector_uptime() < WARM_UP_SECONDS:
            obstacle = COLLECTOR_IS_NEW

        if obstacle:
            self._failing_since = None
            self.back_off(now, obstacle)
        elif has_won:
            return True
        elif self._bid is None:
            self._bid, self._bid_made_at, self.next_try = self._messenger.bid(), now, now + 1
        elif now - self._bid_made_at < BID_TIMEOUT_SECONDS:
            self.next_try = now + 2 * (now - self._bid_made_at)
        elif is_bid_seen:
            self.back_off(now, "other nodes have asked for the same turn")
        else:
            raise CondorError("it does not show CorepinRestart in this node's master ad")
        return False
