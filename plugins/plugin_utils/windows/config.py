"""A Windows node's configuration, from the trials that `_win_condor_info` has run there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ...module_utils.condor.config import Config

# The knobs that are read as integers, where their value in a dump is more than a number or a boolean.
EXPRESSIONS = (
    r"(?mi)^(?:START(?:D|ER)\.)?"
    r"(NUM_CPUS|DETECTED_CPUS|(?:RESERVED_)?MEMORY"
    r"|COUNT_HYPERTHREAD_CPUS|NUM_SLOTS(?:_TYPE_\d+)?|SLOT_TYPE_\d+_(?:PARTITIONABLE|BACKFILL))"
    r" @?=(?! *(?:\d*|true|false) *$)"
)


class Reported(Config):
    """A trial that the node has not run is noted in `untried`, and is taken to change nothing.

    So the planner runs to its end and names all that it needs at once, but its result counts only once none is left.
    """

    def __init__(self, reply: Mapping[str, Any], text: str = "") -> None:
        self._reply = reply
        self._trials = {trial["text"]: trial for trial in reply["trials"]}
        self._trial = self._trials[text]
        self.untried: list[str] = []
        super().__init__()

    @property
    def own_file(self) -> str:
        return str(self._reply["path"])

    @contextmanager
    def trial(self, text: str) -> Iterator[Config]:
        if text in self._trials:
            yield Reported(self._reply, text)
        else:
            self.untried.append(text)
            yield self

    def _ask(self, *arguments: str) -> str:
        return str(self._trial["integers"][arguments[1]] if arguments[0] == "-macro" else self._trial["dump"])
