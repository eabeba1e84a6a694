"""Nodes that bid for a place at once, through a collector that hears of each change late."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from plugins.module_utils.condor.tools import CondorError
from plugins.module_utils.restart import place
from plugins.module_utils.restart.place import NoPlace, Pool

NODES = frozenset("abcdefgh")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(place, "POLL_SECONDS", 0.001)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("limit", "allowed"), [("1", 1), ("40%", 3)])
def test_just_as_many_close_as_may_whatever_the_delays_and_the_clocks(monkeypatch, seed, limit, allowed):
    dice, marks = random.Random(seed), {}
    monkeypatch.setattr(place.time, "time", lambda: dice.randrange(1, 1000))

    def ask():
        now = dict(marks)
        out = frozenset(node for node in now if now[node] == "held")
        return Pool(NODES, out, {node: mark for node, mark in now.items() if isinstance(mark, int)})

    def run(node):
        def tell(mark):
            time.sleep(dice.random() / 50)
            marks[node] = mark

        try:
            place.win(node, limit, tell, ask)
        except NoPlace:
            tell(None)
        else:
            tell("held")

    with ThreadPoolExecutor(len(NODES)) as threads:
        list(threads.map(run, NODES))

    assert len(ask().out) == allowed


def test_a_node_does_not_bid_in_a_full_pool_and_names_those_ahead():
    with pytest.raises(NoPlace, match=r"^b, c, d and 1 more$"):
        place.win("a", "2", pytest.fail, lambda: Pool(NODES, frozenset("bcd"), {"e": 5}))


def test_a_node_whose_bid_never_arrives_does_not_close(monkeypatch):
    monkeypatch.setattr(place, "PATIENCE_SECONDS", 0.01)
    with pytest.raises(CondorError, match="does not show"):
        place.win("a", "1", lambda _: None, lambda: Pool(NODES, frozenset(), {}))
