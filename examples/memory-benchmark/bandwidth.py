#!/usr/bin/env python3
"""A memory-bound job: one process fills a table, and then all workers read it over and over.

Prints the workers, their total GB/s, and the NUMA nodes that the job could run on at its end.
"""

import argparse
import mmap
import multiprocessing
import os
import time
from pathlib import Path

MB_PER_WORKER = 256  # far more than its part of an L3 cache
CHUNK = 1 << 18  # read at once, into a buffer that stays in the core's own cache


def filled_table(size):
    table, chunk = mmap.mmap(-1, size), os.urandom(CHUNK)
    for _ in range(size // CHUNK):
        table.write(chunk)
    return memoryview(table)


def read(table, offset, seconds, rates):
    """Workers start at different offsets, so that none finds what another has just cached."""
    buffer, done, started = memoryview(bytearray(CHUNK)), 0, time.monotonic()
    while time.monotonic() - started < seconds:
        at = (offset + done) % len(table)
        buffer[:] = table[at : at + CHUNK]
        done += CHUNK
    rates.put(done / (time.monotonic() - started))


def numa_nodes():
    cpus = Path("/sys/devices/system/cpu")
    return len({node.name for cpu in os.sched_getaffinity(0) for node in cpus.glob(f"cpu{cpu}/node[0-9]*")}) or 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workers", type=int)
    parser.add_argument("seconds", type=float)
    args = parser.parse_args()
    if args.workers < 1 or args.seconds <= 0:
        parser.error("workers and seconds must be positive")

    part = MB_PER_WORKER << 20
    table = filled_table(args.workers * part)
    forking = multiprocessing.get_context("fork")
    rates = forking.SimpleQueue()
    workers = [forking.Process(target=read, args=(table, n * part, args.seconds, rates)) for n in range(args.workers)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    if any(worker.exitcode for worker in workers):
        raise SystemExit("a worker failed")
    print(f"{args.workers} workers {sum(rates.get() for _ in workers) / 1e9:.2f} GB/s {numa_nodes()} nodes")


if __name__ == "__main__":
    main()
