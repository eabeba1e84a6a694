"""Defines two small jobs for a measurement without a command.

This file's text is the program, which rounds.py runs as `python -c TEXT NAME`. Like most parallel programs, each job
gives all its workers the same amount of work, and ends with the slowest of them.
"""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Callable

STEPS = 2_000_000
PART = 64 << 20  # The table has this many bytes for each worker, which is far more than its share of any cache.
PIECE = 128 << 10  # bytes copied at a time
PARTS_READ = 24


def cpu(workers: int) -> None:
    """Does arithmetic that fits a core's own caches.

    A measurement fills the machine with copies of this job. Where 32 or more fit, each does more steps, so that the
    measuring program has fewer copies to start in each second.
    """
    copies = (os.cpu_count() or 1) // workers

    def work(worker: int) -> None:
        for step in range(STEPS * max(copies // 16, 1)):
            worker = (worker * 31 + step) % 65521

    _in_parallel(work, workers)


def memory(workers: int) -> None:
    """Has all workers read one large table.

    Each worker starts with a part of its own, which the kernel then puts near that worker.
    """
    table = memoryview(mmap.mmap(-1, workers * PART))

    def work(worker: int) -> None:
        piece = memoryview(bytearray(PIECE))
        for offset in range(worker * PART, (worker + PARTS_READ) * PART, PIECE):
            start = offset % len(table)
            piece[:] = table[start : start + PIECE]

    _in_parallel(work, workers)


def _in_parallel(work: Callable[[int], None], workers: int) -> None:
    """Runs `work` in that many child processes, and exits with an error if any of them fails."""
    for worker in range(workers):
        if not os.fork():
            work(worker)
            os._exit(0)
    if any(os.wait()[1] for _ in range(workers)):
        sys.exit("A worker has failed, perhaps for lack of memory.")


WORKLOADS = {"cpu": cpu, "memory": memory}

if __name__ == "__main__":
    WORKLOADS[sys.argv[1]](int(os.environ["OMP_NUM_THREADS"]))
