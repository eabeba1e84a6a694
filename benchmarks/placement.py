"""Time placement on a 768-CPU machine and on one ten times its size."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import count, islice, product
from statistics import median, quantiles
from time import process_time

from plugins.module_utils.placement.allocator import CpuAllocator
from plugins.module_utils.placement.make_room import decision
from plugins.module_utils.placement.make_room.movable import MoveLimits
from plugins.module_utils.placement.request import FILLS, Request
from plugins.module_utils.topology.model import Cpus, Topology

CPUS = 768
SCALE = 10
DECISIONS = 1000
LARGE_DECISIONS = 200  # enough for a median
JOB_SIZES = {1: 50, 2: 10, 4: 12, 8: 24, 16: 4}  # CPUs, and their weight in the mix
MB_PER_SHARE = 400
WAYS = ("balance", "pack", "numa_node", "l3_cache")
# The way, the oversubscription, the load, and whether to make room.
CASES = (
    *product(WAYS, (1, 4), [1.0], [False]),
    *product(WAYS[:2], [1], [0.7], [False]),
    *product(WAYS[:2], [1], [1.0], [True]),
)


def machine(cpus: int) -> Topology:
    """Sockets of 192 two-threaded cores, in four NUMA nodes and twelve L3 domains each."""
    cores = cpus // 2

    def groups(size: int) -> tuple[Cpus, ...]:
        return tuple(
            frozenset(cpu for core in range(first, first + size) for cpu in (core, core + cores))
            for first in range(0, cores, size)
        )

    online = frozenset(range(cpus))
    nodes = dict(enumerate(groups(48)))
    return Topology(online, online, groups(192), groups(1), nodes, groups(16), memory_mb=dict.fromkeys(nodes, 192_000))


def hardest_decision() -> float:
    """Return the milliseconds for the slowest of some jobs, on a machine that small ones have left in pieces."""
    rng, topology, times = random.Random(1), machine(CPUS), []
    gpus = (topology.nodes[0], topology.nodes[4])
    kinds = (Request(1), Request(1, balance=True), Request(1, max_sockets=1), Request(1, balance=True, gpus=gpus))
    for size, oversubscription, kind in product((8, 48, 90, 128, 200, 384), (1, 4), kinds):
        allocator = CpuAllocator(topology, topology.online, oversubscription)
        shares = [unit for unit in allocator.layout.units for _ in range(oversubscription)]
        for job, share in enumerate(rng.sample(shares, len(shares) - size * oversubscription)):
            allocator.hold(job, [share])
        request = replace(kind, shares=size * oversubscription, memory_mb=size * MB_PER_SHARE)
        limits = MoveLimits(MB_PER_SHARE, within=topology.online, balance=kind.balance)
        started = process_time()
        decision.make_room(allocator, request, dict.fromkeys(allocator.jobs, limits).get, topology.memory_mb)
        times.append(1000 * (process_time() - started))
    return max(times)


def decision_times(cpus: int, way: str, oversubscription: int, load: float, make_room: bool) -> Iterator[float]:
    """Milliseconds of CPU time for each decision, while jobs that end at random keep the machine at this load."""
    rng = random.Random(1)
    topology = machine(cpus)
    allocator = CpuAllocator(topology, topology.online, oversubscription)
    kept_free = int(allocator.capacity * (1 - load))
    sizes = (rng.choices(list(JOB_SIZES), list(JOB_SIZES.values()))[0] for _ in count())
    jobs = enumerate(sizes)
    moves: Counter[Hashable] = Counter()

    def limits(other: Hashable) -> MoveLimits:
        return MoveLimits(moves=moves[other], balance=way == "balance")

    # Filling in order is much quicker than placing, and as tidy.
    shares = (unit for unit in allocator.layout.units for _ in range(oversubscription))
    while allocator.free_shares - max(JOB_SIZES) >= kept_free:
        job, size = next(jobs)
        if way not in FILLS:
            allocator.hold_home(job, allocator.home_for(Request(size), way), size, size * MB_PER_SHARE)
        else:
            allocator.hold(job, islice(shares, size), size * MB_PER_SHARE)

    for job, size in jobs:
        while allocator.free_shares - size < kept_free:
            allocator.release(rng.choice([*allocator.jobs, *allocator.homes]))
        request = Request(size, memory_mb=size * MB_PER_SHARE, balance=way == "balance")
        started = process_time()
        if way not in FILLS:
            home = allocator.home_for(request, way)
            yield 1000 * (process_time() - started)
            allocator.hold_home(job, home, size, request.memory_mb)
            continue
        if make_room:
            placed, moved = decision.make_room(allocator, request, limits)
        else:
            placed, moved = allocator.place(request), {}
        elapsed = process_time() - started
        moves.update(moved.keys())
        for other, held in {job: placed, **moved}.items():
            allocator.hold(other, held, len(held) * MB_PER_SHARE)
        yield 1000 * elapsed


def main() -> None:
    figures = f"{CPUS} CPUs, median | 99th percentile | {CPUS * SCALE} CPUs, median"
    print(f"| Way | Oversubscription | Load | Make room | {figures} |")
    print("|---|---|---|---|---|---|---|")
    for case in CASES:
        small = list(islice(decision_times(CPUS, *case), DECISIONS))
        large = list(islice(decision_times(CPUS * SCALE, *case), LARGE_DECISIONS))
        times = (f"{ms:.2f} ms" for ms in (median(small), quantiles(small, n=100)[-1], median(large)))
        print(f"| `{case[0]}` | {case[1]} | {case[2]:.0%} | {'yes' if case[3] else 'no'} | {' | '.join(times)} |")
    print(f"The hardest decision takes {hardest_decision():.0f} ms.")
