"""Maintains the file that makes starters use our wrapper. The file exists only while the wrapper works."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from glob import glob

from ... import files, kernel, log

NOBODY = 65534
TEST_SECONDS = 20
RETEST_SECONDS = 300  # A periodic test finds a fault in a file that `_files_in_use` does not list.


class Readiness:
    """Readiness tests the wrapper and our stand-in for `docker`, and offers them to starters while they work."""

    def __init__(self, ready_file: str, wrapper: str, docker: str) -> None:
        self._ready_file, self._wrapper, self._docker = ready_file, wrapper, docker
        self._use_docker = f"COREPIN_DOCKER = {docker}"
        self._fault = ""
        self._tested: dict[str, tuple[int, int] | None] = {}  # each file's change marker at the last test
        self._retest_at = 0.0
        self._published = ""

    def fault(self) -> str:
        """Returns why no job could start through our programs, or "" if they work.

        It runs their self-tests if the last test failed, if a file that they use has changed, or if RETEST_SECONDS have
        passed. Otherwise it returns the result of the last test.
        """
        has_changed = any(files.change_marker(path) != tested for path, tested in self._tested.items())
        if self._fault or has_changed or time.monotonic() > self._retest_at:
            self._tested = {path: files.change_marker(path) for path in self._files_in_use()}
            self._fault = _self_test(self._wrapper, "works") or _self_test(self._docker, self._use_docker)
            self._retest_at = time.monotonic() + RETEST_SECONDS
        return self._fault

    def publish(self, fault: str, awaits_second_start: bool) -> None:
        """Writes the file that makes new starters use our programs, or removes it if there is a fault.

        plan/job_start.py has the configuration that reads this file.
        """
        text = f"COREPIN_WRAPPER = {self._wrapper}\n{self._use_docker}\n"
        text += "COREPIN_AWAITS_SECOND_START = true\n" if awaits_second_start else ""
        if not fault and (text != self._published or not kernel.exists(self._ready_file)):
            files.write(self._ready_file, text.encode(), public=True)
            self._published = text
        elif fault and kernel.exists(self._ready_file):
            files.remove(self._ready_file)
            log.warning(f"starters no longer use our wrapper: {fault}")

    def _files_in_use(self) -> list[str]:
        """Returns the files whose change calls for a new test: our two programs, Python, and its shared libraries.

        The programs run on the same Python as the service, so the libraries are taken from this process.
        """
        libraries = set(re.findall(r" (/\S*/lib[^/\s]*?\.so)", kernel.read("/proc/self/maps")))
        names = (name for library in libraries for name in glob(f"{library}.[0-9]") or glob(f"{library}*"))
        return [self._wrapper, self._docker, sys.executable, os.__file__, *names]


def _self_test(program: str, expected: str) -> str:
    """Runs the program's self-test as the user nobody. Returns what is wrong, or "" if it prints `expected`."""
    try:
        answer = subprocess.run(
            [program, "--self-test"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            cwd="/",
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
            timeout=TEST_SECONDS,
        ).stdout.strip()
    except OSError as error:
        answer = error.strerror or ""
    except subprocess.TimeoutExpired:
        answer = ""
    last_line = answer.rpartition("\n")[2] or "it gives no answer"
    return "" if answer == expected else f"{program} does not work: {last_line}"
