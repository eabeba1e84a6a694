"""Whose turn it is to restart in one run."""

from dataclasses import replace

import pytest

from plugins.module_utils.restart.states import RestartStage
from plugins.plugin_utils import turns
from plugins.plugin_utils.progress import NodeVerdict
from tests.fleet import refused, survey


def due(limit, held_back="", jobs=0, **more):
    return survey(
        restart={"stage": RestartStage.DUE, "limit": limit, "held_back": held_back}, running={"jobs": jobs}, **more
    )


@pytest.mark.parametrize(
    ("limit", "out", "chosen"),
    [("10%", "", "d"), ("50%", "", "dc"), ("50%", "x", "d"), ("50%", "d", "c"), ("1", "x", ""), ("9", "", "dcba")],
)
def test_the_emptiest_go_first_as_far_as_the_limit_allows(limit, out, chosen):
    nodes = {name: due(limit, jobs=-ord(name)) for name in "abcd"}
    nodes |= dict.fromkeys(out, survey(restart={"stage": RestartStage.RESTARTING}))

    assert turns.next_wave(nodes, nodes, fleet=5) == list(chosen)


def test_a_node_that_lacks_its_new_files_or_is_in_another_batch_is_not_restarted():
    nodes = {"a": due("9", verdict=NodeVerdict.PENDING), "b": due("9"), "c": due("9"), "d": survey()}

    assert turns.next_wave(nodes, "abd", fleet=4) == ["b"]


@pytest.mark.parametrize(("verdict", "chosen"), [("refused", ["a"]), ("rejected", []), ("failed", [])])
def test_a_rejection_or_a_failure_anywhere_stops_all_restarts(verdict, chosen):
    nodes = {"a": due("9"), "b": refused("why", NodeVerdict(verdict))}

    assert turns.next_wave(nodes, nodes, fleet=2) == chosen


@pytest.mark.parametrize(("came_back_at", "chosen"), [(1, []), (3, ["a"])])
def test_a_full_pool_is_asked_again_only_once_a_node_has_come_back(came_back_at, chosen):
    nodes = {"a": replace(due("9", "full"), found_full_at=2), "b": replace(survey(), came_back_at=came_back_at)}

    assert turns.next_wave(nodes, nodes, fleet=2) == chosen


@pytest.mark.parametrize(("cut_off", "chosen"), [("a", ["z"]), ("abc", [])])
def test_a_node_without_a_collector_is_passed_over_but_not_a_whole_fleet(cut_off, chosen):
    nodes = {**dict.fromkeys(cut_off, due("1", "no collector")), "z": due("1")}

    assert turns.next_wave(nodes, nodes, fleet=4) == chosen
