"""The states of a restart, and what leads from one to the next.

A node that we closed is either making progress, open again, or reported.
"""

from __future__ import annotations

from enum import Enum, auto


class State(str, Enum):
    IN_LINE = "in line"  # the node takes jobs until its turn comes
    CLOSING = "closing"  # the node stops taking jobs
    WAITING = "waiting"  # for its jobs to end
    STOPPING = "stopping"  # the empty startd
    EVICTING = "evicting"  # after the deadline
    STARTING = "starting"  # the master starts a new startd
    ROLLING_BACK = "rolling back"
    CALLING_OFF = "calling off"
    # The node is open again.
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
    DONE = auto()  # the state's own work
    EXITED = auto()  # the old startd
    CALL_OFF = auto()
    SWITCHED_OFF = auto()  # someone has stopped the startd, or all of HTCondor
    DIES = auto()  # each new startd, as soon as it starts
    TIMEOUT = auto()


# Where several events hold at once, the first counts.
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
        Event.SWITCHED_OFF: State.CALLING_OFF,
        Event.DONE: State.STOPPING,
        Event.TIMEOUT: State.EVICTING,
    },
    State.STOPPING: {Event.DONE: State.STARTING, Event.TIMEOUT: State.FAILED},
    State.EVICTING: {Event.DONE: State.STARTING, Event.TIMEOUT: State.FAILED},
    State.STARTING: {
        Event.SWITCHED_OFF: State.STOPPED,
        Event.DONE: State.RESTARTED,
        Event.DIES: State.ROLLING_BACK,
        Event.TIMEOUT: State.FAILED,
    },
    State.ROLLING_BACK: {Event.DONE: State.REJECTED},
    # It has no time limit: on a node that reopened under a drain, the drain would evict every job.
    State.CALLING_OFF: {Event.EXITED: State.STARTING, Event.DONE: State.CALLED_OFF},
}


class RestartStage(str, Enum):
    """Where a node stands, as a run sees it."""

    NONE = "none"  # it needs no restart, or may not have one
    DUE = "due"
    IN_LINE = "in line"
    RESTARTING = "restarting"
    CALLING_OFF = "calling off"
    STRANDED = "stranded"  # the program of its restart is gone
    FAILED = "failed"

    @property
    def is_out_of_service(self) -> bool:
        return self not in (RestartStage.NONE, RestartStage.DUE, RestartStage.IN_LINE)
