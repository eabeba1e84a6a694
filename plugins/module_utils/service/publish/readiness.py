"""Keeps the file that has starters use our wrapper, for as long as the wrapper works."""

from __future__ import annotations

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from glob import glob

from ... import files, kernel, log
from ..errands import Errand, Errands

NOBODY = 65534
TEST_SECONDS = 20
RETEST_SECONDS = 300  # for a fault in a file that is not watched
_CHANGES = 0x2 | 0x4 | 0x400 | 0x800  # inotify's MODIFY, ATTRIB, DELETE_SELF and MOVE_SELF
_THE_LINK_ITSELF = 0x2000000


class Readiness:
    def __init__(self, ready_file: str, wrapper: str, docker: str, errands: Errands) -> None:
        self._ready_file, self._wrapper, self._docker, self._errands = ready_file, wrapper, docker, errands
        self._use_docker = f"COREPIN_DOCKER = {docker}"
        self._fault = ""
        self._watch: Errand | None = None
        self._retest_at = 0.0

    def fault(self, on_change: Callable[[], object]) -> str:
        """Why no job could start through our programs. `on_change` is called as soon as one of their files changes."""
        if self._fault or time.monotonic() > self._retest_at:
            self._watch_files(on_change)
            self._fault = _self_test(self._wrapper, "works") or _self_test(self._docker, self._use_docker)
            self._retest_at = time.monotonic() + RETEST_SECONDS
        return self._fault

    def declare(self, fault: str, starters: Callable[[], Iterable[int]]) -> None:
        if not fault and not kernel.exists(self._ready_file):
            text = f"COREPIN_WRAPPER = {self._wrapper}\n{self._use_docker}\n"
            files.write(self._ready_file, text.encode(), public=True)
        elif fault and kernel.exists(self._ready_file):
            files.remove(self._ready_file)
            log.warning(f"starters no longer use our wrapper: {fault}")
            for starter in starters():  # one that still fetches its job's input has read the file already
                with suppress(ProcessLookupError):
                    os.kill(starter, signal.SIGHUP)

    def _watch_files(self, on_change: Callable[[], object]) -> None:
        def changed() -> bool:
            self._retest_at = 0
            on_change()
            return False

        if self._watch:
            self._errands.end(self._watch)
        libc = ctypes.CDLL(None)
        if (inotify := libc.inotify_init1(os.O_CLOEXEC)) < 0:
            return
        first_line = kernel.read(self._wrapper, 256).partition("\n")[0].removeprefix("#!").split()
        for path in {self._wrapper, self._docker, *filter(os.path.isabs, first_line), *_pythons_files()}:
            for flags in _CHANGES, _CHANGES | _THE_LINK_ITSELF:
                libc.inotify_add_watch(inotify, os.fsencode(path), flags)
        self._watch = self._errands.start(os.fdopen(inotify, "rb", 0), changed)


def _pythons_files() -> list[str]:
    """The wrapper has the same Python as we have. A library is also found through links, such as libz.so.1."""
    libraries = set(re.findall(r" (/\S*/lib[^/\s]*?\.so)", kernel.read("/proc/self/maps")))
    return [sys.executable, os.__file__, *(name for library in libraries for name in glob(f"{library}*"))]


def _self_test(program: str, expected: str) -> str:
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
