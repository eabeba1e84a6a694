"""What the actions share that print a playbook's findings, and write its files on the controller."""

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
    return time.strftime("%FT%TZ", time.gmtime())


def printable(lines: Iterable[str]) -> str:
    """Returns the lines as one text without control characters, so that a node's words cannot steer the terminal."""
    return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in lines)


class OutputStep(Step):
    """The last host prints for all, so that the text stands at the end. Then each host that should fail does so."""

    def output(self) -> Iterable[str]:
        """Writes the files for all hosts, if there are any, and returns the lines to print."""
        raise NotImplementedError

    def require_success(self) -> None:
        """Raises Failure if an earlier step has kept a failure of this host for the end."""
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

    def write(self, contents: Mapping[str, bytes], instead_of: str | None = None) -> None:
        if self.is_check:
            return
        try:
            if instead_of:
                files.remove(self._directory / instead_of)
            for name, content in contents.items():
                files.write(self._directory / name, content)
        except OSError as error:
            raise Failure(f"Nothing can be written in {self._directory}: {error}") from None

    def write_texts(self, texts: Mapping[str, str]) -> str:
        """Writes these files, and returns the line that says so."""
        self.write({name: text.encode() for name, text in texts.items()})
        return self.wrote(" and ".join(texts))

    def wrote(self, what: str) -> str:
        return f"{'Would write' if self.is_check else 'Wrote'} {what} in {self._directory}"

    @property
    def _directory(self) -> Path:
        return Path(str(self.variable("corepin_output_dir") or ".")).expanduser().resolve()
