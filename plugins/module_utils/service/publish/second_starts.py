"""Tracks the jobs whose programs the wrapper could not run, and that are to start once more without the wrapper.

Each job has a file. The service writes STARTER.awaited, with the job's GlobalJobId. When the job comes back, its new
starter runs node_files/second-start.sh, which renames the file to NEW_STARTER.started.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress

from ... import files, kernel

# A job usually comes back within seconds. One that comes later is sent back and noted again.
LAPSE_SECONDS = 300
MAX_ID_LENGTH = 512


class SecondStarts:
    """SecondStarts manages the directory with these jobs' files."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._may_have_files = True  # Only the service adds a file, so an empty directory need not be listed again.

    def expect(self, starter: int, global_job_id: str) -> None:
        """Notes that this job will come back, and is then to start without the wrapper."""
        self._may_have_files = True
        files.write(f"{self._directory}/{starter}.awaited", f"{global_job_id[:MAX_ID_LENGTH]}\n".encode(), public=True)

    def are_awaited(self) -> bool:
        """Returns whether any job has yet to come back for its second start."""
        return bool(self._starters(".awaited"))

    def starters(self) -> set[int]:
        """Returns the pids of the starters that have left the wrapper out."""
        return self._starters(".started")

    def forget_old(self) -> None:
        """Removes the files of starters that have ended, and of jobs that have not come back within LAPSE_SECONDS."""
        for starter in self.starters():
            if not kernel.pid_exists(starter):
                files.remove(f"{self._directory}/{starter}.started")
        for starter in self._starters(".awaited"):
            with suppress(FileNotFoundError):  # A starter has just renamed it.
                if time.time() - os.stat(path := f"{self._directory}/{starter}.awaited").st_mtime > LAPSE_SECONDS:
                    os.unlink(path)

    def _starters(self, suffix: str) -> set[int]:
        """Returns the starters' pids from the names of the files that have this suffix."""
        names = kernel.names(self._directory) if self._may_have_files else []
        self._may_have_files = bool(names)
        return {int(name.removesuffix(suffix)) for name in names if name.endswith(suffix)}
