"""Runs work that the service must not wait for, in a forked copy of its process."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable

from ... import log


class Child:
    """A Child runs one forked process at a time."""

    def __init__(self) -> None:
        self._pid = 0

    def is_running(self) -> bool:
        """Returns whether the process still runs, and reaps it if it has ended."""
        if self._pid and os.waitpid(self._pid, os.WNOHANG)[0]:
            self._pid = 0
        return bool(self._pid)

    def start(self, work: Callable[[], None]) -> None:
        """Forks a process that calls `work` at normal priority and then exits. An error in `work` is only logged."""
        self._pid = os.fork()
        if self._pid:
            return
        try:
            os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # Callers must see their connections close.
            os.setpriority(os.PRIO_PROCESS, 0, 0)
            work()
        except Exception:
            log.warning(traceback.format_exc())
        finally:
            sys.stderr.flush()
            os._exit(0)
