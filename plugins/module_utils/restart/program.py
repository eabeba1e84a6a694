"""Moves a restart from state to state, by the table in states.py.

Each step can safely be taken twice, so the program may be killed at any point and started again.

A closed node takes no new jobs; see gate.py. line.py explains a node's turn, and its mark in the pool.
"""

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
DYING_SECONDS = 20  # The restart is rolled back if no new startd has stayed up this long after the first one died.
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
    """A Restarter carries out one restart, and saves each new state in the restart's record."""

    def __init__(self, record: Record, daemons: Daemons) -> None:
        self.record, self._daemons = record, daemons
        self._tried: set[State] = set()  # the states whose one-time action this process has taken
        self._exit_marker: object = None
        self._last_seen_healthy = now()
        self._turn: Turn | None = None

    def run(self) -> None:
        """Takes the restart from its recorded state to a final one, and then reopens the node."""
        while not self.record.state.is_final:
            if event := self._next_event():
                self._enter(TRANSITIONS[self.record.state][event])
            else:
                time.sleep(min(0.2 + (now() - self.record.since) / 20, 5))
        self._reopen_and_clean_up()

    def _reopen_and_clean_up(self) -> None:
        """Opens the node to jobs again, and removes the restart's files.

        After a failure the node keeps its mark in the pool, so that one bad change cannot take down node after node. If
        the collection is being removed and this restart was the last step, our config file and /run/corepin are deleted
        too. Only the old startd needed them.
        """
        state, own_file = self.record.state, self.record.order.config_file
        gate.remove(own_file)
        if state.is_failure:
            mark = gate.HAS_REJECTED if state is State.REJECTED else gate.HAS_TICKET
            with log.surviving("marking the failure"):  # A node with a full disk must open all the same.
                gate.mark(own_file, self.record.master[0], mark)
        is_installed = config_file.digest_in(files.text_of(own_file) or "") or os.path.exists(paths.SERVICE_UNIT)
        is_removed = state in (State.RESTARTED, State.STOPPED) and not is_installed
        if is_removed:
            files.remove(own_file, paths.RUN)  # A removal had left these for the old startd.
        self._reconfigure()
        files.remove(paths.CALL_OFF, paths.CLOSING, paths.RESTARTER)  # Until now, a run would see the node as closed.
        if is_removed:
            files.remove(paths.RESTART_OUTCOME)

    def _next_event(self) -> Event | None:
        """Returns the first of this state's events in TRANSITIONS that has happened, or None if none has.

        Testing for the event DONE does the state's work.
        """
        tests: dict[Event, Callable[[], bool]] = {
            Event.EXITED: self._daemons.has_exited,
            Event.CALL_OFF: lambda: os.path.exists(paths.CALL_OFF),
            Event.STOPPED_BY_ADMIN: self._daemons.is_stopped_by_admin,
            Event.DONE: self._do_step,
            Event.DIES: self._new_startds_keep_dying,
            Event.TIMEOUT: self._is_overdue,
        }
        return next((event for event in TRANSITIONS[self.record.state] if tests[event]()), None)

    def _enter(self, state: State) -> None:
        """Moves to a new state, saves the record, and logs the state's message.

        On entering ROLLING_BACK, it also records the digest of the settings that the startd has rejected.
        """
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

    def _do_step(self) -> bool:
        """Does the current state's work, and returns whether it is finished.

        An error is logged and counts as not finished, so the step runs again until another event ends the state.
        """
        steps: dict[State, Callable[[], bool]] = {
            State.IN_LINE: self._wait_in_line,
            State.CLOSING: self._close,
            State.WAITING: self._wait_for_jobs,
            State.STOPPING: lambda: self._stop_startd_with(signal.SIGTERM),
            State.EVICTING: lambda: self._stop_startd_with(signal.SIGQUIT),
            State.STARTING: self._daemons.new_startd_answers,
            State.ROLLING_BACK: self._roll_back,
            State.CALLING_OFF: self._end_drain,
        }
        try:
            return steps[self.record.state]()
        except (CondorError, OSError) as error:
            log.warning(str(error))
            return False

    def _reconfigure(self) -> None:
        """Tells the old startd and the master to read their configuration again."""
        self._daemons.signal(signal.SIGHUP)
        self._daemons.reconfigure_master()

    def _wait_in_line(self) -> bool:
        """Tries for the node's turn, and returns whether it has come. If it has not, the record and the log say why.

        A node that someone else drains, or has closed by hand, does not bid.
        """
        turn = self._turn = self._turn or self._daemons.new_turn()
        if now() < turn.next_try:
            return False
        if self._daemons.drain_reason() is not None:
            turn.back_off(now(), "it is being drained for another reason")
        elif self._daemons.is_closed_by_hand():
            turn.back_off(now(), CLOSED_BY_HAND)
        elif turn.try_for_turn(now()):
            return True
        if turn.reason_to_wait != self.record.message:
            self.record = replace(self.record, message=turn.reason_to_wait)
            self.record.save()
            log.info(f"{MESSAGES[State.IN_LINE]}: {turn.reason_to_wait}")
        return False

    def _close(self) -> bool:
        """Closes the startd to new jobs, and returns whether its slots show that yet."""
        if State.CLOSING not in self._tried:
            gate.close(self.record.order, self.record.startd[0], self.record.master[0])
            self._reconfigure()
            self._tried.add(State.CLOSING)  # This comes last, so that a write that fails is tried again.
        return self._daemons.is_closed()

    def _wait_for_jobs(self) -> bool:
        """Starts the drain if one was ordered, and returns whether the last job has ended.

        The drain is put off while it would evict a job, or while the node is draining already, and is tried only once.

        Without a drain, this only waits, and the next state stops the startd. We do not use HTCondor's own peaceful
        restart, since that cannot be called off.
        """
        daemons = self._daemons
        if not daemons.has_jobs():
            return True
        is_drain_due = self.record.order.drain and State.WAITING not in self._tried
        if is_drain_due and not daemons.drain_would_evict() and daemons.drain_reason() is None:
            self._tried.add(State.WAITING)
            daemons.drain()
        return False

    def _stop_startd_with(self, number: signal.Signals) -> bool:
        """Sends this signal to the old startd once, and returns whether the startd has exited."""
        if self.record.state not in self._tried:
            self._tried.add(self.record.state)
            self._daemons.signal(number)
        return self._daemons.has_exited()

    def _end_drain(self) -> bool:
        """Cancels our drain, and returns whether the node can reopen without a drain evicting its jobs.

        Someone else's drain is not ours to cancel, so this waits for the jobs under it. Our own drain is left to finish
        if the jobs have ended, since cancelling at that moment leaves the startd with no retirement time.
        """
        if self._daemons.drain_reason() == DRAIN_REASON and self._daemons.has_jobs():
            self._daemons.cancel_drain()
        reason = self._daemons.drain_reason()
        return reason is None or (reason != DRAIN_REASON and not self._daemons.has_jobs())

    def _roll_back(self) -> bool:
        """Restores the previous configuration, and returns True, since that takes only one step."""
        fallback.restore(fallback.stored())
        return True

    def _new_startds_keep_dying(self) -> bool:
        """Returns whether a new startd died over DYING_SECONDS ago, and none has stayed up since.

        It notices a death by comparing the master's exit marker with that of earlier calls, so it must be called
        regularly. The mere lack of a startd proves nothing, since the master may pause for minutes before it starts the
        first.
        """
        exit_marker = self._daemons.exit_marker()
        if self._exit_marker is None or self._daemons.new_startd_stays_up():
            self._exit_marker = exit_marker
        if exit_marker == self._exit_marker:
            self._last_seen_healthy = now()
        return now() - self._last_seen_healthy > DYING_SECONDS

    def _is_overdue(self) -> bool:
        """Returns whether the current state has lasted longer than it may."""
        order = self.record.order
        allowed = {**SECONDS_ALLOWED, State.IN_LINE: order.within, State.WAITING: order.deadline}[self.record.state]
        return allowed is not None and now() - self.record.since > allowed
