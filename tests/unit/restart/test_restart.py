"""The restart's table of transitions on made-up daemons, with a kill at every step."""

import json
import os
import signal
from itertools import count
from types import SimpleNamespace

import pytest

from plugins.module_utils import files, paths
from plugins.module_utils.condor.tools import CondorError
from plugins.module_utils.restart import fallback, gate, program, record, unit
from plugins.module_utils.restart.daemons import DRAIN_REASON
from plugins.module_utils.restart.record import Order, Record
from plugins.module_utils.restart.states import TRANSITIONS, Event, RestartStage, State

NEW, OLD = '\nCorepinConfig = "new"\n', "the old configuration"
JOBS_END = 40
STORED = ("RESTART_OUTCOME", "RESTARTER", "RESTARTING", "CLOSING", "RESTART_MARK", "CALL_OFF", "FALLBACK", "POLICY")


class Killed(BaseException):
    pass


class World:
    """A master and its startd, on a clock that moves when the program sleeps."""

    def __init__(self, directory, at=None, **traits):
        self.config = str(directory / "zz-corepin.conf")
        self.at = dict(at or {})
        self.drain_asked, self.deadline, self.nice_job = False, None, False
        self.rejects = self.deaf = self.hangs = self.cancel_fails = self.off = False
        self.turn_at, self.within, self.closed_by_hand = 0, None, False
        self.backoff, self.reason, self.drain_lingers = 3, None, 0
        vars(self).update(traits)
        self.time, self.jobs, self.closed, self.exited_at, self.evicted = 0, 1, False, None, 0
        self.visited, self.has_place, self.mark = set(), False, None

    def sleep(self, seconds):
        self.time += max(seconds, 4)
        assert self.mark == gate.HAS_TICKET or not self.closed, "closed, and the pool does not count it"
        assert self.time < 2000, "the restart makes no progress"
        for moment in [moment for moment in self.at if moment <= self.time]:
            self.at.pop(moment)(self)
        if self.time >= JOBS_END:
            self.jobs = 0
        has_drained = self.reason == DRAIN_REASON and self.time >= JOBS_END + self.drain_lingers
        if not self.jobs and (has_drained or self.off):
            self._exit()

    def _exit(self):
        if self.exited_at is None and not self.hangs:
            self.evicted += self.jobs
            self.jobs, self.exited_at, self.closed, self.reason = 0, self.time, False, None

    def _settle(self):
        if self.reason and (not self.closed or self.nice_job):
            self.evicted, self.jobs = self.evicted + self.jobs, 0

    def _has_tried(self):
        return not self.off and self.time >= self.exited_at + self.backoff

    # As restart.daemons.Daemons.

    def has_exited(self):
        return self.exited_at is not None

    def signal(self, number):
        if number != signal.SIGHUP:
            self._exit()
        elif not self.deaf and not self.has_exited():
            hook = files.text_of(gate.hook_path(self.config)) or ""
            self.closed = os.path.exists(paths.CLOSING) and paths.CLOSING in hook
            self._settle()

    def reconfigure_master(self):
        self.has_place = len(files.existing(paths.RESTART_MARK, gate.hook_path(self.config))) == 2
        self.mark = int(files.text_of(paths.RESTART_MARK).split()[2]) if self.has_place else None

    def new_turn(self):
        def try_for_turn(now):
            turn.reason_to_wait = "the pool is full"
            return now >= self.turn_at

        turn = SimpleNamespace(next_try=0, reason_to_wait="", try_for_turn=try_for_turn, back_off=lambda *_: None)
        return turn

    def is_closed_by_hand(self):
        return self.closed_by_hand

    def is_closed(self):
        return self.closed

    def has_jobs(self):
        return bool(self.jobs)

    def drain_would_evict(self):
        return self.nice_job

    def drain_reason(self):
        return self.reason

    def drain(self):
        self.reason = DRAIN_REASON
        self._settle()

    def cancel_drain(self):
        if self.cancel_fails:
            raise CondorError("condor_drain failed")
        assert self.jobs, "this would leave the startd with no retirement time"
        self.reason = None

    def is_stopped_by_admin(self):
        return self.off

    def new_startd_answers(self):
        return self._has_tried() and not (self.rejects and files.text_of(self.config) == NEW)

    def new_startd_stays_up(self):
        return False

    def exit_marker(self):
        return self.time if self._has_tried() else 0


def call_off(_):
    unit.ask_to_call_off()


def set_to(**values):
    return lambda world: vars(world).update(values)


DRAIN = {"drain_asked": True}
# Each has its outcome, and the number of jobs that it may evict.
STORIES = {
    "peaceful": ({}, State.RESTARTED, 0),
    "drain": (DRAIN, State.RESTARTED, 0),
    "a job that a drain would evict": ({**DRAIN, "nice_job": True}, State.RESTARTED, 0),
    "deadline": ({"deadline": 10}, State.RESTARTED, 1),
    "slow master": ({"backoff": 200}, State.RESTARTED, 0),
    "called off": ({"at": {12: call_off}}, State.CALLED_OFF, 0),
    "drain called off": ({**DRAIN, "at": {12: call_off}}, State.CALLED_OFF, 0),
    "cancel fails": ({**DRAIN, "cancel_fails": True, "at": {12: call_off}}, State.RESTARTED, 0),
    "cancel fails at first": (
        {**DRAIN, "cancel_fails": True, "at": {12: call_off, 24: set_to(cancel_fails=False)}},
        State.CALLED_OFF,
        0,
    ),
    "drain called off as it ends": ({**DRAIN, "drain_lingers": 20, "at": {JOBS_END: call_off}}, State.RESTARTED, 0),
    "another's drain": ({"at": {8: set_to(reason="by command"), 12: call_off}}, State.CALLED_OFF, 0),
    "called off too late": ({"backoff": 30, "at": {JOBS_END + 12: call_off}}, State.RESTARTED, 0),
    "condor_off while waiting": ({**DRAIN, "at": {12: set_to(off=True)}}, State.CALLED_OFF, 0),
    "condor_off of an empty startd": ({"at": {JOBS_END: set_to(off=True)}}, State.STOPPED, 0),
    "a late turn": ({"turn_at": 20}, State.RESTARTED, 0),
    "called off in line": ({"turn_at": 500, "at": {12: call_off}}, State.CALLED_OFF, 0),
    "no turn in time": ({"turn_at": 500, "within": 20}, State.CALLED_OFF, 0),
    "restarted by hand in line": ({"turn_at": 5000, "at": {JOBS_END + 8: World._exit}}, State.RESTARTED, 0),
    "closed by hand": ({"closed_by_hand": True, "within": 60}, State.CALLED_OFF, 0),
    "drained by another from the start": ({"reason": "by command", "within": 60}, State.CALLED_OFF, 0),
    "rejected": ({"rejects": True}, State.REJECTED, 0),
    "does not close": ({"deaf": True}, State.FAILED, 0),
    "does not exit": ({"hangs": True}, State.FAILED, 0),
    "no new startd": ({"backoff": 5000}, State.FAILED, 0),
}


@pytest.fixture(autouse=True)
def run_directory(tmp_path, monkeypatch):
    for name in (*STORED, "HOLDOVER_CONFIG", "HOLDOVER_POLICY", "RUN", "SERVICE_UNIT"):
        monkeypatch.setattr(paths, name, str(tmp_path / name))
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(program.log, "info", lambda *_, **__: None)


def play(directory, story, kill_at=None):
    """Runs the program as systemd does, again after a kill. A step is any call that could change something."""
    files.remove(*directory.iterdir())
    world, steps = World(directory, **story), count()
    files.write(world.config, NEW.encode())
    files.write(paths.FALLBACK, fallback.text("", {world.config: OLD}, 7).encode())
    order = Order(world.drain_asked, world.deadline, world.config, within=world.within)
    Record(State.IN_LINE, order=order, startd=(7, 0), master=(6, 0)).save()

    def mortal(function):
        def call(*arguments):
            result = function(*arguments)
            world.visited.update(stored.state for stored in [record.load()] if stored)
            if next(steps) == kill_at:
                raise Killed
            return result

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, names in [(files, ("write", "remove")), (world, ("signal", "drain", "cancel_drain"))]:
            for name in names:
                patch.setattr(owner, name, mortal(getattr(owner, name)))
        patch.setattr(program, "now", lambda: world.time)
        patch.setattr(program.time, "sleep", mortal(world.sleep))
        try:
            program.Restarter(record.load(), world).run()
        except Killed:
            assert unit.stage() is RestartStage.STRANDED or not world.closed, "closed, and not reported"
            program.Restarter(record.load(), world).run()
    return world, next(steps)


@pytest.mark.parametrize("name", STORIES)
def test_wherever_it_is_killed_it_ends_the_same_with_the_node_open(tmp_path, name):
    story, outcome, evicted = STORIES[name]
    _, steps = play(tmp_path, story)
    for kill_at in [None, *range(steps)]:
        world, _ = play(tmp_path, story, kill_at)
        stored = record.load()

        assert (stored.state, world.evicted, world.closed, unit.stage()) == (
            outcome,
            evicted,
            False,
            RestartStage.NONE,
        ), kill_at
        assert not (world.reason == DRAIN_REASON and world.jobs)
        assert (files.text_of(world.config), stored.rejected) == ((OLD, "new") if world.rejects else (NEW, ""))
        assert world.mark == {State.REJECTED: gate.HAS_REJECTED, State.FAILED: gate.HAS_TICKET}.get(outcome)
        assert (tmp_path / paths.CLOSING_HOOK_NAME).exists() == outcome.is_failure


@pytest.mark.parametrize("has_service", [False, True])
def test_the_restart_after_a_removal_leaves_nothing_but_a_purged_config_file_is_no_removal(tmp_path, has_service):
    def remove(world):
        files.write(world.config, b"# the policy of the old slots")
        files.write(f"{paths.RUN}/holdover.conf", b"")
        if has_service:
            files.write(paths.SERVICE_UNIT, b"")

    play(tmp_path, {"at": {8: remove}})
    left = {path.name for path in tmp_path.iterdir()} - {"FALLBACK"}

    assert left == ({"RESTART_OUTCOME", "RUN", "SERVICE_UNIT", "zz-corepin.conf"} if has_service else set())


def test_the_stories_reach_every_state(tmp_path):
    assert set().union(*(play(tmp_path, story)[0].visited for story, *_ in STORIES.values())) == set(State)


def test_only_rolling_back_and_calling_off_have_no_time_limit():
    endless = [state for state, events in TRANSITIONS.items() if Event.TIMEOUT not in events]

    assert endless == [State.ROLLING_BACK, State.CALLING_OFF]
    assert set(program.MESSAGES) == set(State)


@pytest.mark.parametrize(
    ("outcome", "rejected", "state"),
    [
        ("restarted", "", State.RESTARTED),
        ("stopped", "", State.STOPPED),
        ("failed", "", State.FAILED),
        ("failed", "ab", State.REJECTED),
    ],
)
def test_an_outcome_of_version_0_1_opens_whole(outcome, rejected, state):
    stored = {"format": 1, "outcome": outcome, "message": "why", "rejected": rejected}
    files.write(paths.RESTART_OUTCOME, json.dumps(stored).encode())

    assert record.load() == Record(state, "why", rejected)


def test_a_gate_without_a_restart_under_way_is_noticed():
    files.write(paths.CLOSING, b"STARTD.START = False\n")
    assert unit.stage() is RestartStage.STRANDED

    files.write(paths.RESTARTING, b"")
    assert (unit.stage(), unit.can_be_called_off()) == (RestartStage.RESTARTING, False)


def test_a_query_that_fails_once_does_not_cost_the_drain(tmp_path, monkeypatch):
    failures, drains = [CondorError("condor_status failed")], []

    def drain_reason(world):
        if world.closed and failures:
            raise failures.pop()
        return world.reason

    monkeypatch.setattr(World, "drain_reason", drain_reason)
    monkeypatch.setattr(World, "drain", lambda world: drains.append(world.time))

    play(tmp_path, DRAIN)

    assert (len(failures), len(drains)) == (0, 1)
