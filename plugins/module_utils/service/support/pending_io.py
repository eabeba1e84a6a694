"""Watches the I/O that the service awaits besides its callers, such as a starter's answer, without blocking."""

from __future__ import annotations

import selectors
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ... import log


class File(Protocol):
    """A File is a socket or a pipe that a selector can watch."""

    def fileno(self) -> int: ...

    def close(self) -> None: ...


@dataclass
class PendingIo:
    """A PendingIo is a socket or a pipe from which the service still expects data.

    `read` is called whenever the file is readable, and returns whether more is to come.
    """

    file: File
    read: Callable[[], bool]
    is_done: bool = False


class NotYet(Exception):
    """The call that raised this exception can be repeated once its pending I/O is done."""

    def __init__(self, pending: PendingIo) -> None:
        self.pending = pending


class IoWatcher:
    """An IoWatcher holds all pending I/O, and reads from each file when it becomes readable."""

    def __init__(self) -> None:
        self._selector = selectors.EpollSelector()

    def fileno(self) -> int:
        """Returns a descriptor that is readable whenever `advance` has something to do."""
        return self._selector.fileno()

    def start(self, file: File, read: Callable[[], bool]) -> PendingIo:
        """Starts to watch the file, and has `advance` call `read` whenever the file is readable."""
        pending = PendingIo(file, read)
        self._selector.register(file, selectors.EVENT_READ, pending)
        return pending

    def advance(self) -> None:
        """Reads from every file that is readable now, and ends each I/O that has finished or failed."""
        for key, _ in self._selector.select(0):
            expects_more = False
            with log.surviving("reading an answer from a starter or the startd"):
                expects_more = not key.data.is_done and key.data.read()
            if not expects_more:
                self.end(key.data)

    def end(self, pending: PendingIo) -> None:
        """Marks the I/O as done and closes its file, unless that has happened already."""
        if not pending.is_done:
            pending.is_done = True
            self._selector.unregister(pending.file)
            pending.file.close()
