"""What lending costs: a look at 256 jobs, and a decision for 3,000 jobs on 768 CPUs."""

import os
import random
import statistics
import time
from itertools import pairwise
from unittest import mock

from benchmarks import lending, placement
from plugins.module_utils import kernel
from plugins.module_utils.node.service.claims.lender import Lender
from plugins.module_utils.node.service.enforce import enforcement
from plugins.module_utils.node.service.server import TICK_SECONDS
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.lending.balance import Demand
from plugins.module_utils.placement.lending.loans import lend_in_steps
from plugins.module_utils.placement.request import Request
from plugins.module_utils.policy import Policy

JOBS, MANY_JOBS, ROUNDS = 256, 3000, 20
USE = [1.0, 0.05, 0.05, 0.05]  # of a CPU, by one job


def timed_steps(steps):
    """The CPU time of all, and of the longest."""
    marks = [time.process_time(), *(time.process_time() for _ in steps), time.process_time()]
    return marks[-1] - marks[0], max(end - start for start, end in pairwise(marks))


def look():
    """Each job has four sleeping processes, whose files are really read. The use that they show is made up."""
    topology, chance, masks, use = placement.machine(JOBS // 4), random.Random(1), {}, {}
    really_read = lending.Masks.cpu_seconds.fget

    def cpu_seconds(job):
        really_read(lending.Masks(str(job.threads[0])))  # one file, as cpu.stat is
        return use.setdefault(job.threads[0], chance.choice(USE)) * time.monotonic()

    def start(_):
        return os.posix_spawn("/bin/sleep", ["sleep", "600"], {})

    with (
        mock.patch.object(lending.Masks, "cpu_seconds", property(cpu_seconds)),
        mock.patch.object(kernel, "set_affinity", masks.__setitem__),
        mock.patch.object(
            kernel, "affinity", lambda pid, real=kernel.affinity: real(pid) and masks.get(pid, topology.online)
        ),
        lending.running(topology, Policy([], 4, lend_cpus="anywhere"), [[0] * 4] * JOBS, start) as registry,
    ):
        for claim in registry:
            enforcement.enforce(registry, claim)
        lender, costs = Lender(), []
        for _ in range(ROUNDS):
            costs.append(timed_steps(lender.look(registry))[0])
            time.sleep(0.5)
        cost = statistics.mean(costs)
        borrowing = f"{len(registry.loans)} of them borrowing"
        print(f"A look at {JOBS} jobs, {borrowing}: {1000 * cost:.0f} ms, {cost / TICK_SECONDS:.2%} of a CPU")


def decision():
    topology, chance = placement.machine(placement.CPUS), random.Random(1)
    allocator = CpuAllocator(topology, topology.online, 4)
    for job in range(MANY_JOBS):
        allocator.hold(job, allocator.place(Request(1)))
    rounds = [{job: Demand(chance.choice(USE)) for job in allocator.jobs} for _ in range(ROUNDS)]
    totals, steps = zip(*(timed_steps(lend_in_steps(allocator, demands, anywhere=True)) for demands in rounds))
    print(
        f"A decision for {MANY_JOBS} jobs on {placement.CPUS} CPUs: median {1000 * statistics.median(totals):.0f} ms, "
        f"longest {1000 * max(totals):.0f} ms; longest step {1000 * max(steps):.1f} ms"
    )


def main():
    look()
    decision()
