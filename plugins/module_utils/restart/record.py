"""Stores a restart's state, so that a new process can carry it on and a later run can read its outcome."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field

from .. import files, paths
from .states import State

FORMAT = 1


@dataclass(frozen=True)
class Order:
    """An Order says how to restart this node's startd."""

    drain: bool = False
    deadline: float | None = None  # seconds after which a closed node evicts its jobs
    config_file: str = ""  # the path of our file in the config directory
    address_file: str = ""
    execute_dirs: list[str] = field(default_factory=list)
    # the slot types that have a START or retirement time of their own
    slot_types: list[int] = field(default_factory=list)
    goal: str = ""  # a digest of the settings and the slots that the new startd is to have
    limit: str = "1"  # the count or percentage of the pool's nodes that may be out of service
    within: float | None = None  # seconds after which a node leaves the line


@dataclass(frozen=True)
class Record:
    """A Record holds a restart's orders and its current or final state."""

    state: State
    message: str = ""
    rejected: str = ""  # the digest of the settings that the startd died of
    since: float = 0  # when the state began, in seconds since boot
    order: Order = field(default_factory=Order)
    # The old startd and its master are each named by their pid and their start time.
    startd: tuple[int, int] = (0, 0)
    master: tuple[int, int] = (0, 0)

    def save(self) -> None:
        stored = {"format": FORMAT, **asdict(self)}
        stored["outcome"] = stored.pop("state")
        files.write(paths.RESTART_OUTCOME, json.dumps(stored).encode())


def load() -> Record | None:
    """Returns the record of the current or last restart, or None if there is none.

    It also reads the records of version 0.1, which stored only the outcome, and stored a rejection as a failure.
    """
    stored = json.loads(files.text_of(paths.RESTART_OUTCOME) or "{}")
    if "outcome" not in stored:
        return None
    is_rejection = stored["outcome"] == "failed" and stored.get("rejected")
    return Record(
        State.REJECTED if is_rejection else State(stored["outcome"]),
        stored.get("message", ""),
        stored.get("rejected", ""),
        stored.get("since", 0),
        Order(**stored.get("order", {})),
        tuple(stored.get("startd", (0, 0))),
        tuple(stored.get("master", (0, 0))),
    )
