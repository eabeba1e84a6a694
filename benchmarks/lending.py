"""What lending costs: a decision for 3,000 jobs on 768 CPUs."""

import random
import statistics
import time
from itertools import pairwise

from benchmarks import placement
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.lending.budget import Demand
from plugins.module_utils.placement.lending.loans import lend_in_steps
from plugins.module_utils.placement.request import Request

MANY_JOBS, ROUNDS = 3000, 20
USE = [1.0, 0.05, 0.05, 0.05]  # of a CPU, by one job


def timed_steps(steps):
    """The CPU time of all, and of the longest."""
    marks = [time.process_time(), *(time.process_time() for _ in steps), time.process_time()]
    return marks[-1] - marks[0], max(end - start for start, end in pairwise(marks))


def main():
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
