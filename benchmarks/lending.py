"""Real processes on this machine's CPUs: the work that they do unpinned, pinned, and pinned with lending.

The service's own placement, measuring and lending run here. Affinity masks stand in for cpusets, and the sum of a
job's schedstat files for its cpu.stat, since a benchmark must not change the machine's cgroups.
"""

import multiprocessing
import os
import signal
import tempfile
import time
from contextlib import ExitStack, contextmanager
from unittest import mock

from plugins.module_utils import kernel, log
from plugins.module_utils.condor import processes
from plugins.module_utils.node.service.claims.claim import Claim
from plugins.module_utils.node.service.claims.lender import Lender
from plugins.module_utils.node.service.claims.registry import ClaimRegistry
from plugins.module_utils.node.service.claims.store import ClaimFiles
from plugins.module_utils.node.service.enforce import enforcement, find_cgroup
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


class Masks:
    """Stands in for a job's cgroup. Its directory is the list of its processes."""

    exists, memory_nodes, quota_us = True, (), 0

    def __init__(self, directory):
        self.threads = list(map(int, directory.split()))

    @property
    def cpus(self):
        return kernel.affinity(self.threads[0])

    @property
    def cpu_seconds(self):
        return sum(int(kernel.read(f"/proc/{pid}/schedstat").split()[0]) for pid in self.threads) / 1e9

    def confine(self, cpus):
        for pid in self.threads:
            kernel.set_affinity(pid, cpus)

    def enable_cpuset(self, _):
        pass


def work(part, done):
    while True:
        began = time.process_time()
        sum(range(100_000))
        done.value += 1
        if part < 1:
            time.sleep((time.process_time() - began) * (1 / part - 1))


@contextmanager
def running(topology, policy, jobs, start):
    """A registry with a one-CPU claim for each job. `start(part)` gives the pid of one of its processes."""
    with tempfile.TemporaryDirectory() as directory, ExitStack() as stack:
        stack.enter_context(mock.patch.object(find_cgroup, "at", Masks))
        stack.enter_context(mock.patch.object(log, "info"))
        registry = ClaimRegistry(ClaimFiles(directory), topology, policy, "/")
        for parts in jobs:
            starter, pids = os.posix_spawn("/bin/sleep", ["sleep", "600"], {}), [start(part) for part in parts]
            for pid in (starter, *pids):
                stack.callback(os.waitpid, pid, 0)
                stack.callback(os.kill, pid, signal.SIGKILL)
            claim = Claim(starter, processes.read(starter).started, pids[0], method="cpuset", placement="compact")
            claim.cgroups = [" ".join(map(str, pids))]
            registry.assign(claim, registry.allocator.place(Request(1)))
            registry.record(claim)
        yield registry


def work_done(mode, oversubscription, jobs):
    topology, counters = sysfs.read("/"), []

    def start(part):
        counters.append(FORK.RawValue("q"))
        return os.fork() or work(part, counters[-1])

    policy = Policy(sorted(topology.online - os.sched_getaffinity(0)), oversubscription, lend_cpus=mode)
    with running(topology, policy, jobs * (len(os.sched_getaffinity(0)) // 2), start) as registry:
        for claim in registry if mode != "unpinned" else ():
            enforcement.enforce(registry, claim)
        lender, totals = Lender(), []
        for _ in range(LOOKS_TO_SETTLE + LOOKS_COUNTED):
            time.sleep(LOOK_SECONDS)
            totals.append(sum(counter.value for counter in counters))
            list(lender.look(registry) if mode == "local" else ())
    return totals[-1] - totals[-1 - LOOKS_COUNTED]


def main():
    print(f"{'Work, unpinned = 100%':32}{'pinned':>8}{'lending':>9}")
    for name, mix in MIXES.items():
        unpinned, pinned, lending = (work_done(mode, *mix) for mode in ("unpinned", "none", "local"))
        print(f"{name:32}{pinned / unpinned:8.0%}{lending / unpinned:9.0%}")
