"""Real processes on this machine's CPUs: the work that they do unpinned, pinned, and pinned with lending.

The service's own placement, measuring and lending run here, as on a node with masks only.
"""

import multiprocessing
import os
import signal
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

from plugins.module_utils import log
from plugins.module_utils.condor import processes
from plugins.module_utils.node.service.claims.claim import Claim
from plugins.module_utils.node.service.claims.lender import Lender
from plugins.module_utils.node.service.claims.registry import ClaimRegistry
from plugins.module_utils.node.service.claims.store import ClaimFiles
from plugins.module_utils.node.service.enforce import enforcement
from plugins.module_utils.node.service.measure.meters import Meters
from plugins.module_utils.placement.request import Request
from plugins.module_utils.policy import Policy
from plugins.module_utils.topology import sysfs

FORK = multiprocessing.get_context("fork")
LOOK_SECONDS = 1  # the service's are longer
LOOKS_TO_SETTLE, LOOKS_COUNTED = 4, 6
# The oversubscription, and the jobs for each two CPUs: the part of a CPU that each of their processes wants.
MIXES = {
    "two busy jobs on one CPU": (2, [[1], [0.05], [1], [0.05]]),
    "a job with two busy processes": (1, [[1, 1], [0.05]]),
    "every job busy": (1, [[1], [1]]),
}


def work(part, done):
    while True:
        began = time.process_time()
        sum(range(100_000))
        done.value += 1
        if part < 1:
            time.sleep((time.process_time() - began) * (1 / part - 1))


def be_starter(parts, counters):
    os.setpgid(0, 0)
    for part, counter in zip(parts, counters):
        os.fork() or work(part, counter)
    Path("/proc/self/comm").write_text("condor_starter")
    signal.pause()


@contextmanager
def running(topology, policy, jobs, counters):
    """A registry with a one-CPU claim for each job. Each process adds a counter of its work to `counters`."""
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        stack.enter_context(mock.patch.object(log, "info"))
        registry = ClaimRegistry(ClaimFiles(directory), topology, policy, "/")
        for parts in jobs:
            counters += (own := [FORK.RawValue("q") for _ in parts])
            starter = os.fork() or be_starter(parts, own)
            stack.callback(os.waitpid, starter, 0)
            stack.callback(os.killpg, starter, signal.SIGKILL)
            time.sleep(0.2)
            started, first = processes.read(starter).started, min(processes.child_pids(starter))
            claim = Claim(starter, started, first, method="mask", count=1, placement="compact")
            registry.assign(claim, registry.allocator.place(Request(1)))
            registry.record(claim)
        yield registry


def work_done(mode, oversubscription, jobs):
    topology, counters, meters = sysfs.read("/"), [], Meters()
    policy = Policy(sorted(topology.online - os.sched_getaffinity(0)), oversubscription, lend_cpus=mode)
    with running(topology, policy, jobs * (len(os.sched_getaffinity(0)) // 2), counters) as registry:
        for claim in registry if mode != "unpinned" else ():
            enforcement.enforce(registry, claim)
        lender, totals = Lender(meters), []
        for _ in range(LOOKS_TO_SETTLE + LOOKS_COUNTED):
            time.sleep(LOOK_SECONDS)
            totals.append(sum(counter.value for counter in counters))
            if mode == "local":
                list(meters.look(registry))
                list(lender.look(registry))
    return totals[-1] - totals[-1 - LOOKS_COUNTED]


def main():
    print(f"{'Work, unpinned = 100%':32}{'pinned':>8}{'lending':>9}")
    for name, mix in MIXES.items():
        unpinned, pinned, lending = (work_done(mode, *mix) for mode in ("unpinned", "none", "local"))
        print(f"{name:32}{pinned / unpinned:8.0%}{lending / unpinned:9.0%}")
