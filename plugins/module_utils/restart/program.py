"""Moves a restart from state to state. Each step can be taken twice, so it may be killed anywhere and started again."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from dataclasses import replace

from .. import files, log, paths
from ..condor.tools import CondorError
from ..plan import config_file
from . import fallback, gate
from .daemons import DRAIN_REASON, Daemons, now
from .line import Turn
from .record import Record
from .states import TRANSITIONS, Event, State

SECONDS_ALLOWED = {State.CLOSING: 120, State.STOPPING: 120, State.EVICTING: 120, State.STARTING: 600}
DYING_SECONDS = 20  # after the first death of a new startd, without one that stays up
CLOSED_BY_HAND = (
    "a restart would forget the START that was set with condor_config_val -rset; "
    "take that back with -runset, or put it in a file"
)
MESSAGES = {
    State.IN_LINE: "waiting for this node's turn",
    State.CLOSING: "closing the node to new jobs",
    State.WAITING: "waiting for the running jobs to end",
    State.STOPPING: "stopping the startd",
    State.EVICTING: "the deadline has passed; evicting the jobs that still run",
    State.STARTING: "waiting for the new startd",
    State.ROLLING_BACK: "each new startd dies; restoring the previous configuration",
    State.CALLING_OFF: "calling the restart off; the node stays closed until no drain could evict its jobs",
    State.RESTARTED: "the startd has restarted",
    State.CALLED_OFF: "the restart is called off",
    State.STOPPED: "the startd was switched off meanwhile, and is left off",
    State.REJECTED: "the startd rejects the new configuration, and {}; its StartLog tells why",
    State.FAILED: "gave up after {} s of {}; see the StartLog and the MasterLog",
}


class Restarter:
    def __init__(self, record: Record, daemons: Daemons) -> None:
        self.record, self._daemons = record, daemons
        self._done: set[State] = set()
        self._deaths: object = None
        self._calm_until = now()
        self._turn: Turn | None = None

    def run(self) -> None:
        while not self.record.state.is_final:
            if event := self._next_event():
                self._enter(TRANSITIONS[self.record.state][event])
            else:
                time.sleep(min(0.2 + (now() - self.record.since) / 20, 5))
        self._open()

    def _open(self) -> None:
        """Opens the node. After a failure it keeps a mark, so that one bad change cannot take node after node."""
        state, own_file = self.record.state, self.record.order.config_file
        if state.is_failure:
            gate.mark(own_file, self.record.master[0], gate.HAS_REJECTED if state is State.REJECTED else gate.HAS_PLACE)
        else:
            gate.take_down(own_file)
        is_installed = config_file.digest_in(files.text_of(own_file) or "") or os.path.exists(paths.SERVICE_UNIT)
        is_removed = state in (State.RESTARTED, State.STOPPED) and not is_installed
        if is_removed:
            files.remove(own_file, paths.RUN)  # A removal had left these for the old startd.
        self._reconfigure()
        files.remove(paths.CALL_OFF, paths.CLOSING, paths.RESTARTER)  # Until now, a run would see the node as closed.
        if is_removed:
            files.remove(paths.RESTART_OUTCOME)

    def _next_event(self) -> Event | None:
        """The first that holds, of those that the table has for this state."""
        tests: dict[Event, Callable[[], bool]] = {
            Event.EXITED: self._daemons.has_exited,
            Event.CALL_OFF: lambda: os.path.exists(paths.CALL_OFF),
            Event.SWITCHED_OFF: self._daemons.is_switched_off,
            Event.DONE: self._work,
            Event.DIES: self._new_ones_die,
            Event.TIMEOUT: self._is_overdue,
        }
        return next((event for event in TRANSITIONS[self.record.state] if tests[event]()), None)

    def _enter(self, state: State) -> None:
        left, message = self.record.state, MESSAGES[state]
        if state is State.ROLLING_BACK:
            digest = config_file.digest_in(files.text_of(self.record.order.config_file) or "")
            self.record = replace(self.record, rejected=digest)
        elif state is State.REJECTED:
            message = message.format("it has the previous one back" if fallback.stored() else "it had no previous one")
        elif state is State.FAILED:
            message = message.format(SECONDS_ALLOWED[left], MESSAGES[left])
        self.record = replace(self.record, state=state, message=message, since=now())
        self.record.save()
        log.info(message, priority=3 if state.is_failure else 6)

    def _work(self) -> bool:
        """Whether the state's work is done. What fails is tried again, until the state's time is up."""
        steps: dict[State, Callable[[], bool]] = {
            State.IN_LINE: self._wait_in_line,
            State.CLOSING: self._close,
            State.WAITING: self._wait,
            State.STOPPING: lambda: self._end_with(signal.SIGTERM),
            State.EVICTING: lambda: self._end_with(signal.SIGQUIT),
            State.STARTING: self._daemons.new_one_answers,
            State.ROLLING_BACK: self._roll_back,
            State.CALLING_OFF: self._end_drain,
        }
        try:
            return steps[self.record.state]()
        except (CondorError, OSError) as error:
            log.warning(str(error))
            return False

    def _is_first_try(self) -> bool:
        is_first = self.record.state not in self._done
        self._done.add(self.record.state)
        return is_first

    def _reconfigure(self) -> None:
        self._daemons.signal(signal.SIGHUP)
        self._daemons.reconfigure_master()

    def _wait_in_line(self) -> bool:
        turn = self._turn = self._turn or self._daemons.join_line()
        if now() < turn.next_try:
            return False
        if self._daemons.drain_reason() is not None:
            turn.step_back(now(), "it is being drained for another reason")
        elif self._daemons.is_closed_by_hand():
            turn.step_back(now(), CLOSED_BY_HAND)
        elif turn.has_come(now()):
            return True
        if turn.reason_to_wait != self.record.message:
            self.record = replace(self.record, message=turn.reason_to_wait)
            self.record.save()
            log.info(f"{MESSAGES[State.IN_LINE]}: {turn.reason_to_wait}")
        return False

    def _close(self) -> bool:
        if self._is_first_try():
            gate.put_up(self.record.order, self.record.startd[0], self.record.master[0])
            self._reconfigure()
        return self._daemons.is_closed()

    def _wait(self) -> bool:
        """HTCondor cannot take back a peaceful restart, so the startd is told of none until it is empty."""
        daemons = self._daemons
        if not daemons.has_jobs():
            return True
        may_drain = self.record.order.drain and not daemons.drain_would_evict()
        if may_drain and self._is_first_try() and daemons.drain_reason() is None:
            daemons.drain()
        return False

    def _end_with(self, number: signal.Signals) -> bool:
        if self._is_first_try():
            self._daemons.signal(number)
        return self._daemons.has_exited()

    def _end_drain(self) -> bool:
        """Another's drain is not ours to cancel, so its jobs are waited for.

        Ours is left to end once the jobs have: a cancel at that moment leaves the startd with no retirement time.
        """
        if self._daemons.drain_reason() == DRAIN_REASON and self._daemons.has_jobs():
            self._daemons.cancel_drain()
        reason = self._daemons.drain_reason()
        return reason is None or (reason != DRAIN_REASON and not self._daemons.has_jobs())

    def _roll_back(self) -> bool:
        fallback.restore(fallback.stored())
        return True

    def _new_ones_die(self) -> bool:
        """The master may pause for minutes before its first try, so only deaths count."""
        deaths = self._daemons.deaths()
        if self._deaths is None or self._daemons.new_one_stays_up():
            self._deaths = deaths
        if deaths == self._deaths:
            self._calm_until = now()
        return now() - self._calm_until > DYING_SECONDS

    def _is_overdue(self) -> bool:
        order = self.record.order
        allowed = {**SECONDS_ALLOWED, State.IN_LINE: order.within, State.WAITING: order.deadline}[self.record.state]
        return allowed is not None and now() - self.record.since > allowed
