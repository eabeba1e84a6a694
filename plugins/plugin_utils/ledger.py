"""The restarts that this controller's runs have begun, so that two runs at once keep to one limit.

A run knows each node as it was when asked. The ledger has what other runs have done to it since.
"""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FORMAT = 1
NAME = "corepin-restarts.json"  # in Ansible's home, usually ~/.ansible
KEPT_SECONDS = 7 * 86400  # longer than any run


class Ledger:
    def __init__(self, entries: dict[str, list[float]]) -> None:
        self.entries = {host: entry for host, entry in entries.items() if entry[0] > time.time() - KEPT_SECONDS}

    def reserve(self, host: str, run: int) -> None:
        """The node counts as out of service until `settle`, or until the process `run` ends."""
        self.entries[host] = [time.time(), True, run]

    def settle(self, host: str, is_out: bool) -> None:
        self.entries[host] = [time.time(), is_out, 0]

    def is_out(self, host: str, known: bool, known_at: float) -> bool:
        written_at, is_out, run = self.entries.get(host, (0, False, 0))
        return bool(is_out) if written_at > known_at or (run and _is_alive(int(run))) else known


@contextmanager
def opened(directory: str, save: bool = True) -> Iterator[Ledger]:
    """No other run reads or writes it during the block."""
    path = Path(directory, NAME).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        ledger = Ledger(json.loads(file.read() or "{}").get("hosts", {}))
        yield ledger
        if save:
            file.truncate(0)
            file.write(json.dumps({"format": FORMAT, "hosts": ledger.entries}))


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
