"""Whose turn it is to restart, in one run and in two at once."""

import os
import subprocess
import time

import pytest

from plugins.module_utils.restart.states import Turn
from plugins.plugin_utils import ledger, turns
from plugins.plugin_utils.progress import Verdict
from tests.fleet import refused, survey


def due(limit, jobs=0, **more):
    return survey(restart={"turn": Turn.DUE, "limit": limit}, running={"jobs": jobs}, **more)


@pytest.mark.parametrize(
    ("limit", "out", "chosen"),
    [("10%", "", "d"), ("50%", "", "dc"), ("50%", "x", "d"), ("50%", "d", "c"), ("1", "x", ""), ("9", "", "dcba")],
)
def test_the_emptiest_go_first_as_far_as_the_limit_allows(limit, out, chosen):
    nodes = {name: due(limit, jobs=-ord(name)) for name in "abcd"}

    assert turns.next_wave(nodes, nodes, set(out), fleet=5) == list(chosen)


def test_a_node_that_lacks_its_new_files_or_is_in_another_batch_is_not_restarted():
    nodes = {"a": due("9", verdict=Verdict.PENDING), "b": due("9"), "c": due("9"), "d": survey()}

    assert turns.next_wave(nodes, "abd", (), fleet=4) == ["b"]


@pytest.mark.parametrize(("verdict", "chosen"), [("refused", ["a"]), ("rejected", []), ("failed", [])])
def test_a_rejection_or_a_failure_anywhere_stops_all_restarts(verdict, chosen):
    nodes = {"a": due("9"), "b": refused("why", Verdict(verdict))}

    assert turns.next_wave(nodes, nodes, (), fleet=2) == chosen


def test_the_ledger_has_what_another_run_did_since_a_node_was_asked(tmp_path):
    before = time.time()
    with ledger.opened(tmp_path) as first:
        first.settle("busy", True)
        first.settle("back", False)
    with ledger.opened(tmp_path) as second:
        assert [second.is_out(host, host == "back", before) for host in ("busy", "back", "other")] == [
            True,
            False,
            False,
        ]
        assert not second.is_out("busy", False, time.time()), "the node's own later answer counts"


def test_a_place_is_held_for_as_long_as_the_run_that_took_it_lives(tmp_path):
    ended = subprocess.Popen(["true"])
    ended.wait()
    with ledger.opened(tmp_path) as restarts:
        restarts.reserve("held", os.getpid())
        restarts.reserve("abandoned", ended.pid)
    with ledger.opened(tmp_path, save=False) as restarts:
        restarts.settle("held", False)
    with ledger.opened(tmp_path) as restarts:
        assert [restarts.is_out(host, False, time.time()) for host in ("held", "abandoned")] == [True, False]
