"""Holds the base class of the actions that print a playbook's findings and write its files on the controller."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.utils.display import Display

from ...module_utils import files
from ..progress import NodeVerdict
from .base import Failure, Step

FAILURES = {
    NodeVerdict.REFUSED: "Its plan is refused.",
    NodeVerdict.REJECTED: "Its startd has rejected these settings.",
    NodeVerdict.FAILED: "Its change has failed.",
    NodeVerdict.UNREACHABLE: "It could not be reached.",
}


def timestamp() -> str:
    """Returns the current time in UTC, in ISO 8601 notation."""
    return time.strftime("%FT%TZ", time.gmtime())


def printable(lines: Iterable[str]) -> str:
    """Returns the lines as one text without control characters, so that a node's text cannot steer the terminal."""
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines)


class OutputStep(Step):
    """An output step prints one text for all hosts, and then fails each host that should fail.

    The last host does the printing, so that the text stands at the end of the output.
    """

    def output(self) -> Iterable[str]:
        """Writes the files for all hosts, if there are any, and returns the lines to print."""
        raise NotImplementedError

    def require_success(self) -> None:
        """Raises Failure if an earlier step has recorded a failure of this host."""
        progress = self.progress
        if progress and progress.verdict in FAILURES:
            raise Failure(FAILURES[progress.verdict], {"unreachable": progress.verdict is NodeVerdict.UNREACHABLE})

    def act(self) -> dict[str, Any]:
        if self.is_last_host and (lines := list(self.output())):
            Display().display(printable(lines))
        self.require_success()
        return {}

    @property
    def is_last_host(self) -> bool:
        return bool(self.host == self.variables["ansible_play_batch"][-1])

    @property
    def all_hosts(self) -> list[str]:
        return list(self.variables["ansible_play_hosts_all"])

    def write(self, contents: Mapping[str, bytes], replacing: str | None = None) -> None:
        """Writes files in the output directory, except in check mode.

        The subdirectory `replacing` is removed first.
        """
        if self.is_check_mode:
            return
        try:
            if replacing:
                files.remove(self._directory / replacing)
            for name, content in contents.items():
                files.write(self._directory / name, content)
        except OSError as error:
            raise Failure(f"Nothing can be written in {self._directory}: {error}") from None

    def write_texts(self, texts: Mapping[str, str]) -> str:
        """Writes text files in the output directory, and returns a line that says so."""
        self.write({name: text.encode() for name, text in texts.items()})
        return self.written_line(" and ".join(texts))

    def written_line(self, what: str) -> str:
        """Returns the line that tells the admin what was written and where, or in check mode what would be."""
        return f"{'Would write' if self.is_check_mode else 'Wrote'} {what} in {self._directory}"

    @property
    def _directory(self) -> Path:
        """Returns the output directory on the controller."""
        return Path(str(self.variable("corepin_output_dir") or ".")).expanduser().resolve()
