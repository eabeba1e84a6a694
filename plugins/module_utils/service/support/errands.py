"""What the service waits for beside its callers, such as a starter's answer. None of it holds up another job."""

from __future__ import annotations

import selectors
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ... import log


class File(Protocol):
    def fileno(self) -> int: ...

    def close(self) -> None: ...


@dataclass
class Errand:
    file: File
    read: Callable[[], bool]  # is called when the file is readable, and says whether more is to come
    is_done: bool = False


class NotYet(Exception):
    """The same call will work once this errand is done."""

    def __init__(self, errand: Errand) -> None:
        self.errand = errand


class Errands:
    def __init__(self) -> None:
        self._selector = selectors.EpollSelector()

    def fileno(self) -> int:
        """It is readable when `advance` has something to do."""
        return self._selector.fileno()

    def start(self, file: File, read: Callable[[], bool]) -> Errand:
        errand = Errand(file, read)
        self._selector.register(file, selectors.EVENT_READ, errand)
        return errand

    def advance(self) -> None:
        for key, _ in self._selector.select(0):
            goes_on = False
            with log.surviving("an errand"):
                goes_on = not key.data.is_done and key.data.read()
            if not goes_on:
                self.end(key.data)

    def end(self, errand: Errand) -> None:
        if not errand.is_done:
            errand.is_done = True
            self._selector.unregister(errand.file)
            errand.file.close()
