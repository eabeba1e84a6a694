"""Time placement on a 768-CPU machine and on one ten times its size."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from itertools import count, islice, product
from statistics import median, quantiles
from time import process_time

from plugins.module_utils.node.service.moving import SEARCH_SECONDS
from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.make_room import decision
from plugins.module_utils.placement.make_room.movable import MoveLimits
from plugins.module_utils.placement.request import Request
from plugins.module_utils.topology.model import Cpus, Topology

CPUS = 768
SCALE = 10
DECISIONS = 1000
LARGE_DECISIONS = 200  # enough for a median
JOB_SIZES = {1: 50, 2: 10, 4: 12, 8: 24, 16: 4}  # CPUs, and their weight in the mix
CASES = ((1, 0.8, False), (1, 1.0, False), (4, 1.0, False), (1, 1.0, True))  # oversubscription, load, make room


def machine(cpus: int) -> Topology:
    """Sockets of 192 two-threaded cores, in four NUMA nodes and twelve L3 domains each."""
    cores = cpus // 2

    def groups(size: int) -> tuple[Cpus, ...]:
        return tuple(
            frozenset(cpu for core in range(first, first + size) for cpu in (core, core + cores))
            for first in range(0, cores, size)
        )

    online = frozenset(range(cpus))
    return Topology(online, online, groups(192), groups(1), dict(enumerate(groups(48))), groups(16))


def time_limit(seconds: float) -> Callable[[], bool]:
    """By CPU time, so that other work on this machine does not count."""
    deadline = process_time() + seconds
    return lambda: process_time() < deadline


def hardest_decision(seconds: float) -> float:
    """Milliseconds for the slowest of some large jobs, on a machine that small ones have left in pieces."""
    rng, topology, times = random.Random(1), machine(CPUS), []
    for size, oversubscription in product((48, 90, 128, 200), (1, 4)):
        allocator = CpuAllocator(topology, topology.online, oversubscription)
        shares = [unit for unit in allocator.layout.units for _ in range(oversubscription)]
        for job, share in enumerate(rng.sample(shares, len(shares) - size * oversubscription)):
            allocator.hold(job, [share])
        started = process_time()
        decision.make_room(
            allocator, Request(size * oversubscription), lambda _: MoveLimits(), None, time_limit(seconds)
        )
        times.append(1000 * (process_time() - started))
    return max(times)


def decision_times(cpus: int, oversubscription: int, load: float, make_room: bool) -> Iterator[float]:
    """Milliseconds of CPU time for each decision, while jobs that end at random keep the machine at this load."""
    rng = random.Random(1)
    topology = machine(cpus)
    allocator = CpuAllocator(topology, topology.online, oversubscription)
    kept_free = int(allocator.capacity * (1 - load))
    sizes = (rng.choices(list(JOB_SIZES), list(JOB_SIZES.values()))[0] for _ in count())
    jobs = enumerate(sizes)
    moves: Counter[Hashable] = Counter()

    # Filling in order is much quicker than placing, and as tidy.
    shares = (unit for unit in allocator.layout.units for _ in range(oversubscription))
    while allocator.room - max(JOB_SIZES) >= kept_free:
        job, size = next(jobs)
        allocator.hold(job, islice(shares, size))

    for job, size in jobs:
        while allocator.room - size < kept_free:
            allocator.release(rng.choice(list(allocator.jobs)))
        started = process_time()
        if make_room:
            placed, moved = decision.make_room(
                allocator, Request(size), lambda other: MoveLimits(moves=moves[other]), None, time_limit(SEARCH_SECONDS)
            )
        else:
            placed, moved = allocator.place(Request(size)), {}
        elapsed = process_time() - started
        moves.update(moved.keys())
        for other, held in {job: placed, **moved}.items():
            allocator.hold(other, held)
        yield 1000 * elapsed


def main() -> None:
    print(
        f"| Oversubscription | Load | Make room | {CPUS} CPUs, median | 99th percentile | {CPUS * SCALE} CPUs, median |"
    )
    print("|---|---|---|---|---|---|")
    for case in CASES:
        small = list(islice(decision_times(CPUS, *case), DECISIONS))
        large = list(islice(decision_times(CPUS * SCALE, *case), LARGE_DECISIONS))
        times = (f"{ms:.2f} ms" for ms in (median(small), quantiles(small, n=100)[-1], median(large)))
        print(f"| {case[0]} | {case[1]:.0%} | {'yes' if case[2] else 'no'} | {' | '.join(times)} |")
    bounded, unbounded = hardest_decision(SEARCH_SECONDS), hardest_decision(60)
    print(f"The hardest decision takes {bounded:.0f} ms with the service's time limit, and {unbounded:.0f} ms without.")
