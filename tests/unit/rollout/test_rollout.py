"""The options of a roll-out, its holdovers, and the deadline of its restarts."""

from types import SimpleNamespace

import pytest

from plugins.module_utils.condor.processes import Process
from plugins.module_utils.plan import config_file, planner
from plugins.module_utils.plan.errors import PlanError
from plugins.module_utils.plan.options import Options
from plugins.module_utils.plan.site import Site, SlotType
from plugins.module_utils.plan.slots import Slot
from plugins.module_utils.restart import fallback
from plugins.module_utils.restart.record import Order, Record
from plugins.module_utils.restart.states import RestartStage, State
from plugins.module_utils.rollout import holdover, planning
from plugins.module_utils.rollout.live import Startd
from plugins.module_utils.rollout.node_plan import NodePlan, RestartPlan
from tests.machines import Machine

TOPOLOGY = Machine(sockets=2).topology


@pytest.mark.parametrize(
    ("typed", "seconds"), [(90, 90), ("30m", 1800), ("1.5 hours", 5400), ("3D", 259200), ("none", None)]
)
def test_deadlines(typed, seconds):
    assert Options.read({"restart_deadline": typed}).restart_deadline == seconds


@pytest.mark.parametrize(
    "options",
    [
        {"restart_deadline": 0},
        {"restart_deadline": "366d"},
        {"restart_wait": "31d"},
        {"max_unavailable": 0},
        {"max_unavailable": 0.1},
        {"max_unavailable": "150%"},
    ],
)
def test_ambiguous_and_excessive_limits_are_refused(options):
    with pytest.raises(PlanError):
        Options.read(options)


def startd(num_cpus, *slots):
    return Startd(Process(77, 0, "", 1, 0), num_cpus, list(slots), "", "")


def installed(**options):
    planned = planner.plan(TOPOLOGY, Options.read(options))
    return config_file.render(planned.settings, holdover.sizing_of(planned.capacity, planned.slots))


def test_the_running_startd_keeps_the_sizing_of_the_file_that_it_started_with():
    running = startd(28, Slot(12, True), Slot(16, True))
    files = [installed(oversubscription=4), installed(reserved_cores=1, oversubscription=2, slots="per_numa")]
    capacity, slots = holdover.in_force(TOPOLOGY, running, files)

    assert (capacity.cpus, capacity.factor) == (TOPOLOGY.online - {0, 8}, 2)
    assert [slot.domain for slot in slots] == [domain & capacity.cpus for domain in TOPOLOGY.numa_domains]


def test_without_such_a_file_the_ad_tells():
    capacity, _ = holdover.in_force(TOPOLOGY, startd(8, Slot(8, True)), ["", "# corepin: {broken"])

    assert (capacity.whole_cores, capacity.factor, capacity.cpus) == (True, 1, TOPOLOGY.online)


def test_a_record_of_format_1_opens_whole():
    text = '# corepin: {"format": 1, "cpus": "2-15", "whole_cores": false, "factor": "3", "num_cpus": 42, "slots": 2,'
    text += ' "whole_machine": true, "domains": []}\n'
    capacity, slots = holdover.in_force(TOPOLOGY, startd(42, Slot(1, False), Slot(42, False, True)), [text])

    assert (min(capacity.cpus), capacity.factor, slots[-1].whole_machine) == (2, 3, True)


def test_the_fallback_stays_that_of_the_first_run():
    first = fallback.text("", {"config": "stock"}, pid=77)

    assert fallback.text(first, {"config": "never started with"}, pid=77) == first
    assert "stock" not in fallback.text(first, {"config": "newer"}, pid=78)


def test_a_sites_static_slots_get_a_whole_machine_slot_only_when_asked():
    site = Site(slot_types=(SlotType(3, 4, "cpus=4"),))
    unasked, asked = (planner.plan(TOPOLOGY, Options.read(given), site) for given in ({}, {"whole_machine": "Wait"}))

    assert "START" not in unasked.settings
    assert (asked.settings["SLOT_TYPE_4"], asked.settings["WholeMachineSlot"]) == ("100%", 5)
    assert "NUM_SLOTS_TYPE_3" not in asked.settings


@pytest.mark.parametrize(
    ("ordered", "wanted", "note"),
    [
        (None, 600, "It is closed, and waits for its jobs without a deadline, as an earlier run has ordered"),
        (3600, 600, "It is closed, and will evict its jobs 3600 s after it closed, as an earlier run has ordered"),
        (3600, None, "It is closed, and will evict its jobs 3600 s after it closed, as an earlier run has ordered"),
        (600, 600, ""),
        (None, None, ""),
    ],
)
def test_a_run_says_that_a_closed_node_keeps_its_deadline(ordered, wanted, note):
    options = Options(restart="peaceful", restart_deadline=wanted)
    found = SimpleNamespace(
        restart_stage=RestartStage.RESTARTING,
        restart_can_be_called_off=True,
        last_restart=Record(State.WAITING, order=Order(deadline=ordered)),
        startd=object(),
        site_knobs=SimpleNamespace(knobs={}),
    )
    node = NodePlan("", "wrapper", [], 32, "", "", None, restart=RestartPlan(["slot CPUs 16 -> 32"]))

    restart = planning._LinuxPlanner(found, options, planner.plan(TOPOLOGY, options), node)._restart()

    assert restart.why_delayed.partition(".")[0] == note
