"""A pool's nodes wait for their restarts, through a collector that hears late, misses ads and restarts."""

import heapq
import random
from collections import Counter
from itertools import count

import pytest

from plugins.module_utils.condor import classad
from plugins.module_utils.condor.tools import CondorError
from plugins.module_utils.restart import collector, line
from plugins.module_utils.restart.gate import HAS_REJECTED, HAS_TICKET
from plugins.module_utils.restart.line import Pool, Turn

HOUR = 3600
USUAL_AD_SECONDS = 300  # HTCondor's default for masters and startds
JOINS_PER_SECOND = 3  # about as fast as a playbook reaches its nodes


class World:
    """Each node's ads arrive in order, up to 20 s late, and one in five is lost. Its clock is up to an hour wrong.

    An event exists only for an ad that can tell the collector something new, since the others change nothing.
    """

    def __init__(self, seed, size, limit, job_hours, restart_every=HOUR, rejecting=()):
        random.seed(seed)
        self.now, self.events, self.serial = 0.0, [], count()
        self.limit, self.job_hours, self.restart_every, self.rejecting = limit, job_hours, restart_every, rejecting
        self.nodes = [Node(self, f"n{number}") for number in range(size)]
        self.known, self.marks, self.started_at = frozenset(node.name for node in self.nodes), {}, -HOUR
        self.closed, self.most_closed, self.restarted, self.queries = set(), 0, set(), Counter()
        self.collector_restarts = 0

    def later(self, seconds, action):
        heapq.heappush(self.events, (self.now + seconds, next(self.serial), action))

    def run(self, hours):
        for number, node in enumerate(self.nodes):
            self.later(number / JOINS_PER_SECOND, node.wait)
        self.later(random.uniform(0, self.restart_every), self.restart_collector)
        while self.now < hours * HOUR and len(self.restarted) < len(self.nodes):
            self.now, _, action = heapq.heappop(self.events)
            action()
        return self

    def restart_collector(self):
        down = random.uniform(0, 120)
        self.known, self.marks, self.started_at = frozenset(), {}, self.now + down
        self.collector_restarts += 1
        for node in self.nodes:
            node.repeat_ad(after=down)
        self.later(down + random.expovariate(1 / self.restart_every), self.restart_collector)

    def answer(self):
        self.queries[self.now // 60] += 1
        if self.now < self.started_at:
            raise CondorError("no answer")


class Node:
    """This is a node's `line.Messenger`, and its master."""

    def __init__(self, world, name):
        self.world, self.name, self.turn = world, name, Turn(name, world.limit, self)
        self.skew, self.mark, self.timer, self.last_arrival = random.uniform(0, HOUR), None, None, 0

    def wait(self):
        world = self.world
        if not self.turn.try_for_turn(world.now):
            world.later(self.turn.next_try - world.now + random.uniform(0, 5), self.wait)
            return
        self.set_mark(HAS_TICKET)
        world.closed.add(self.name)
        world.most_closed = max(world.most_closed, len(world.closed))
        world.later(30 + random.uniform(0, world.job_hours * HOUR), self.open)

    def open(self):
        self.world.closed.remove(self.name)
        self.world.restarted.add(self.name)
        self.set_mark(HAS_REJECTED if self.name in self.world.rejecting else None)

    def pool(self):
        self.world.answer()
        marks = self.world.marks
        out, rejected = (
            frozenset(name for name in marks if marks[name] == each) for each in (HAS_TICKET, HAS_REJECTED)
        )
        return Pool(self.world.known, out, {name: mark for name, mark in marks.items() if mark > 0}, rejected)

    def collector_uptime(self):
        self.world.answer()
        return self.world.now - self.world.started_at

    def bid(self):
        self.set_mark(1 + int(self.world.now + self.skew))
        return self.mark

    def withdraw(self):
        if self.mark is not None:
            self.set_mark(None)

    def set_mark(self, mark):
        self.mark, self.timer = mark, object()
        self.send(self.timer)

    def interval(self):
        return USUAL_AD_SECONDS if self.mark is None else line.REPEAT_SECONDS

    def repeat_ad(self, after):
        timer = self.timer = object()
        self.world.later(after + random.uniform(0, self.interval()), lambda: self.send(timer))

    def send(self, timer):
        world, mark, started_at = self.world, self.mark, self.world.started_at

        def arrive():
            if world.started_at == started_at:
                world.known = world.known if self.name in world.known else world.known | {self.name}
                world.marks.pop(self.name, None)
                world.marks.update({} if mark is None else {self.name: mark})

        if timer is not self.timer:
            return
        if random.random() < 0.2 or world.now < started_at:
            world.later(self.interval(), lambda: self.send(timer))
        else:
            self.last_arrival = max(self.last_arrival, world.now + 20 * random.random() ** 3)
            world.later(self.last_arrival - world.now, arrive)


@pytest.mark.parametrize(
    ("seed", "limit", "allowed", "job_hours"),
    [(1, "10%", 100, 1), (2, "30", 30, 0.2), (3, "25%", 250, 0)],
)
def test_1000_nodes_keep_to_the_limit_all_get_a_turn_and_ask_seldom(seed, limit, allowed, job_hours):
    world = World(seed, 1000, limit, job_hours, restart_every=HOUR / 2).run(hours=48)
    after_the_run = [queries for minute, queries in world.queries.items() if minute * 60 > 1000 / JOINS_PER_SECOND + 60]

    assert world.most_closed <= allowed
    assert len(world.restarted) == 1000
    assert max(after_the_run) / 60 <= 5
    assert world.collector_restarts > 0


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("limit", "allowed"), [("1", 1), ("40%", 3)])
def test_a_small_pool_uses_all_its_places_and_no_more(seed, limit, allowed):
    world = World(seed, 8, limit, job_hours=0.5, restart_every=600).run(hours=48)

    assert (world.most_closed, len(world.restarted)) == (allowed, 8)


def test_a_node_that_believed_a_new_collector_would_break_the_limit(monkeypatch):
    monkeypatch.setattr(line, "WARM_UP_SECONDS", 0)

    assert max(World(seed, 8, "1", 0.5, restart_every=600).run(hours=48).most_closed for seed in range(10)) > 1


def test_a_rejection_stops_the_line_also_through_restarts_of_the_collector():
    world = World(1, 8, "1", 0.1, restart_every=600, rejecting={f"n{number}" for number in range(8)}).run(hours=6)

    assert len(world.restarted) == 1
    assert any("has rejected its configuration" in node.turn.reason_to_wait for node in world.nodes)


def test_a_node_whose_bid_never_arrives_does_not_close(monkeypatch):
    monkeypatch.setattr(Node, "send", lambda *_: None)
    world = World(1, 1, "1", 0, restart_every=1000 * HOUR).run(hours=1)

    assert world.most_closed == 0
    assert "does not show CorepinRestart" in world.nodes[0].turn.reason_to_wait


def test_the_collectors_ads_say_who_is_out_who_bids_and_who_has_rejected():
    marks = {"a": 0, "b": 1798716341, "c": -1, "d": 1798716342}
    ads = [f'Machine = "{node}"\nCorepinRestart = {mark}' for node, mark in marks.items()]
    ads += ['Machine = "d"\nDraining = true', 'Machine = "e"']

    assert collector.pool_of(classad.split("\n\n".join(ads))) == Pool(set("abcde"), set("ad"), {"b": marks["b"]}, {"c"})


def test_every_node_asks_the_same_of_two_central_managers(monkeypatch):
    asked = set()
    for listed in ("cm1.example.org, cm2.example.org\n", "cm2.example.org cm1.example.org\n"):

        def run(tool, *arguments, listed=listed):
            if tool == "condor_status":
                asked.add(arguments[:2])
            return listed if tool == "condor_config_val" else ""

        monkeypatch.setattr(collector.tools, "run", run)
        messenger = collector.CollectorMessenger(None, None)
        messenger.pool()
        assert messenger.collector_uptime() <= 0

    assert asked == {("-pool", "cm1.example.org")}


def test_a_node_with_a_full_disk_says_so_and_asks_seldom(monkeypatch):
    def fail(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(Node, "bid", fail)
    world = World(1, 1, "1", 0, restart_every=1000 * HOUR).run(hours=1)

    assert world.nodes[0].turn.reason_to_wait == "it cannot ask for its turn: No space left on device"
    assert sum(world.queries.values()) < 50
