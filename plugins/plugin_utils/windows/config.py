"""Reads a Windows node's HTCondor configuration from the trials that `_win_condor_info` has run there."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ...module_utils.condor.config import Config

# This matches the knobs in a dump that the planner reads as integers, if their value is an expression and not a plain
# number or boolean. The node evaluates those.
EXPRESSIONS = (
    r"(?mi)^(?:START(?:D|ER)\.)?"
    r"(NUM_CPUS|DETECTED_CPUS|(?:RESERVED_)?MEMORY"
    r"|COUNT_HYPERTHREAD_CPUS|NUM_SLOTS(?:_TYPE_\d+)?|SLOT_TYPE_\d+_(?:PARTITIONABLE|BACKFILL))"
    r" @?=(?! *(?:\d*|true|false) *$)"
)


class ReportedConfig(Config):
    """A ReportedConfig is a Windows node's configuration, as it would be if our config file held `text`.

    A trial is a run of condor_config_val on the node, with a candidate text in that file. If the planner asks for a
    text that has not been tried, it gets the unchanged configuration, and the text is added to `untried`. So one pass
    of the planner names all the trials that it needs, and its plan is valid only if `untried` is empty at the end.
    """

    def __init__(self, reply: Mapping[str, Any], text: str = "") -> None:
        self._reply = reply
        self._trials = {trial["text"]: trial for trial in reply["trials"]}
        self._trial = self._trials[text]
        self.untried: list[str] = []
        super().__init__()

    @property
    def own_file(self) -> str:
        """Returns the path of our config file on the node."""
        return str(self._reply["path"])

    @contextmanager
    def trial(self, text: str) -> Iterator[Config]:
        """Yields the configuration with `text` in our file, or this one if the node has not tried that text yet."""
        if text in self._trials:
            yield ReportedConfig(self._reply, text)
        else:
            self.untried.append(text)
            yield self

    def _ask(self, *arguments: str) -> str:
        """Returns the recorded integer for a `-macro` query, and the recorded dump for any other query."""
        return str(self._trial["integers"][arguments[1]] if arguments[0] == "-macro" else self._trial["dump"])
