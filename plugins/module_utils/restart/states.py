"""Defines the states of a restart, and the events that lead from one to the next.

A node is closed while it takes no new jobs, and it waits in a line for its turn to close; see line.py. We never leave a
node closed in silence: its restart goes on, or it opens again, or the admin is told.
"""

from __future__ import annotations

from enum import Enum, auto


class State(str, Enum):
    """A State is a step of a restart, as the node's own program sees it."""

    IN_LINE = "in line"  # The node takes jobs until its turn comes.
    CLOSING = "closing"  # The startd is told to take no more jobs.
    WAITING = "waiting"  # The closed node waits for its jobs to end.
    STOPPING = "stopping"  # The empty startd has been told to exit.
    EVICTING = "evicting"  # The deadline has passed, and the startd has been told to exit at once.
    STARTING = "starting"  # The master is starting a new startd.
    ROLLING_BACK = "rolling back"
    CALLING_OFF = "calling off"
    # In the following states, the restart has ended and the node is no longer closed.
    RESTARTED = "restarted"
    CALLED_OFF = "called off"
    STOPPED = "stopped"
    REJECTED = "rejected"
    FAILED = "failed"

    @property
    def is_final(self) -> bool:
        return self not in TRANSITIONS

    @property
    def is_failure(self) -> bool:
        return self in (State.REJECTED, State.FAILED)


class Event(Enum):
    """An Event is something that ends a state."""

    DONE = auto()  # The state's own work is finished.
    EXITED = auto()  # The old startd has exited.
    CALL_OFF = auto()  # A run or an admin has asked to call the restart off.
    STOPPED_BY_ADMIN = auto()  # Someone has stopped the startd, or all of HTCondor.
    DIES = auto()  # Each new startd dies as soon as it starts.
    TIMEOUT = auto()


# This gives the next state for each state and event. If several events apply at once, the first listed counts.
TRANSITIONS = {
    State.IN_LINE: {
        Event.EXITED: State.STARTING,
        Event.CALL_OFF: State.CALLED_OFF,
        Event.DONE: State.CLOSING,
        Event.TIMEOUT: State.CALLED_OFF,
    },
    State.CLOSING: {
        Event.EXITED: State.STARTING,
        Event.CALL_OFF: State.CALLING_OFF,
        Event.DONE: State.WAITING,
        Event.TIMEOUT: State.FAILED,
    },
    State.WAITING: {
        Event.EXITED: State.STARTING,
        Event.CALL_OFF: State.CALLING_OFF,
        Event.STOPPED_BY_ADMIN: State.CALLING_OFF,
        Event.DONE: State.STOPPING,
        Event.TIMEOUT: State.EVICTING,
    },
    State.STOPPING: {Event.DONE: State.STARTING, Event.TIMEOUT: State.FAILED},
    State.EVICTING: {Event.DONE: State.STARTING, Event.TIMEOUT: State.FAILED},
    State.STARTING: {
        Event.STOPPED_BY_ADMIN: State.STOPPED,
        Event.DONE: State.RESTARTED,
        Event.DIES: State.ROLLING_BACK,
        Event.TIMEOUT: State.FAILED,
    },
    State.ROLLING_BACK: {Event.DONE: State.REJECTED},
    # CALLING_OFF has no time limit, because a drain would evict every job if the node reopened under it.
    State.CALLING_OFF: {Event.EXITED: State.STARTING, Event.DONE: State.CALLED_OFF},
}


class RestartStage(str, Enum):
    """A RestartStage says how far a node's restart has got, as a playbook run sees it."""

    NONE = "none"  # The node needs no restart, or may not have one.
    DUE = "due"  # The node is to join the line.
    IN_LINE = "in line"
    RESTARTING = "restarting"
    CALLING_OFF = "calling off"
    STRANDED = "stranded"  # A restart has begun, but the program that carries it out is gone.
    FAILED = "failed"

    @property
    def is_out_of_service(self) -> bool:
        return self not in (RestartStage.NONE, RestartStage.DUE, RestartStage.IN_LINE)
