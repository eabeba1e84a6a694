"""Pins one thread to each of its cores, as socket-aware programs do, and prints where they ended up."""

import os
import sys
import threading
from pathlib import Path


def core_of(cpu):
    return Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()


def work(cpu):
    os.sched_setaffinity(0, [cpu])
    sys.stdout.write(f"thread on CPU {min(os.sched_getaffinity(0))}\n")


# On a fragmented node, fewer cores may be usable than the slot promised.
threads = min(int(sys.argv[1]), int(os.environ.get("COREPIN_THREADS", sys.argv[1])))
# Choose among the CPUs that the job has, never by counting from 0.
one_per_core = {core_of(cpu): cpu for cpu in sorted(os.sched_getaffinity(0), reverse=True)}
for cpu in sorted(one_per_core.values())[:threads]:
    threading.Thread(target=work, args=[cpu]).start()
