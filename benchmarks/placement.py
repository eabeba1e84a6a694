"""Time `Ledger.place` on a 768-CPU machine and on one ten times its size: `python3 -m benchmarks.placement`."""

from __future__ import annotations

import random
from collections.abc import Iterator
from statistics import median, quantiles
from time import process_time

from plugins.module_utils.placement.ledger import Ledger
from plugins.module_utils.placement.request import Request
from plugins.module_utils.topology.model import Cpus, Topology

CPUS = 768
SCALE = 10
PLACEMENTS = 1000
JOB_SIZES = {1: 50, 2: 10, 4: 12, 8: 24, 16: 4}  # CPUs, and their weight in the mix
CASES = ((1, 0.3), (1, 0.8), (1, 1.0), (4, 1.0))  # oversubscription and load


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


def placement_times(cpus: int, oversubscription: int, load: float) -> Iterator[float]:
    """Milliseconds of CPU time for each placement, once jobs that end at random keep the machine at this load."""
    rng = random.Random(1)
    topology = machine(cpus)
    ledger = Ledger(topology, topology.online, oversubscription)
    kept_free = int(ledger.capacity * (1 - load))
    running: list[object] = []
    loaded = False
    while True:
        [shares] = rng.choices(list(JOB_SIZES), list(JOB_SIZES.values()))
        while ledger.room - shares < kept_free:
            ledger.release(running.pop(rng.randrange(len(running))))
            loaded = True
        started = process_time()
        placed = ledger.place(Request(shares))
        elapsed = process_time() - started
        running.append(object())
        ledger.hold(running[-1], placed)
        if loaded:
            yield 1000 * elapsed


def main() -> None:
    print(f"| Oversubscription | Load | {CPUS} CPUs, median | 99th percentile | {CPUS * SCALE} CPUs, median | Ratio |")
    print("|---|---|---|---|---|---|")
    for oversubscription, load in CASES:
        # The machines take turns, so that noise from other processes hits both alike.
        times = (placement_times(cpus, oversubscription, load) for cpus in (CPUS, CPUS * SCALE))
        _, small, large = zip(*zip(range(PLACEMENTS), *times))
        print(
            f"| {oversubscription} | {load} | {median(small):.2f} ms | {quantiles(small, n=100)[-1]:.2f} ms "
            f"| {median(large):.2f} ms | {median(large) / median(small):.1f} |"
        )


if __name__ == "__main__":
    main()
