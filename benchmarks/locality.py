"""How many multi-CPU jobs lie in the fewest NUMA nodes on a full machine, for several mixes of job sizes."""

from __future__ import annotations

import heapq
import random
from collections.abc import Iterator
from functools import cache
from itertools import combinations

from plugins.module_utils.analysis.replay.history import ReplayedRun
from plugins.module_utils.analysis.replay.locality import NODES, LocalityBaseline
from plugins.module_utils.analysis.replay.playback import Playback, events
from plugins.module_utils.analysis.replay.simulation import CorepinNode, ReplayedJob, Rules, StockNode
from plugins.module_utils.placement.allocator import CpuAllocator
from tests.machines import Machine

JOBS = 1500
# A job's CPUs, and how many in a hundred have that size. All are assumed, and none is a site's measured mix.
MIXES = {
    "small jobs": {1: 50, 2: 10, 4: 12, 8: 24, 16: 4},
    "mostly 8 CPUs": {1: 20, 8: 80},
    "many of 16 and 32": {1: 30, 4: 15, 8: 25, 16: 20, 32: 10},
}
MACHINES = {
    "2 x 40": Machine(sockets=2, cores=20),
    "4 x 28": Machine(sockets=2, nodes=2, cores=28),
    "4 x 32": Machine(sockets=2, nodes=2, l3s=2, cores=64, threads=1),
    "4 x 36": Machine(sockets=4, cores=18),
}


def full_load(mix: dict[int, int], capacity: int, seed: int = 1) -> Iterator[ReplayedRun]:
    """Each job starts as soon as it fits, in order, and runs for a log-normal time."""
    chance, now, ends = random.Random(seed), 0.0, []
    for size in chance.choices(list(mix), list(mix.values()), k=JOBS):
        while capacity < size:
            now, freed = heapq.heappop(ends)
            capacity += freed
        now += 1e-6  # so that the jobs start in this order
        run = ReplayedRun(now, now + chance.lognormvariate(0, 1), ReplayedJob(size))
        heapq.heappush(ends, (run.end, size))
        capacity -= size
        yield run


def best_possible(runs: list[ReplayedRun], nodes: tuple[int, ...]) -> float:
    """If at each start every job could be put anywhere, at no cost."""
    running, tight, samples = {}, 0, 0
    for index, starts in events(runs):
        if not starts:
            running.pop(index, None)
            continue
        if runs[index].job.cpus > 1:
            running[index] = runs[index].job.cpus
        tight, samples = tight + most_that_fit(tuple(sorted(running.values())), nodes), samples + len(running)
    return tight / samples


@cache
def most_that_fit(sizes: tuple[int, ...], nodes: tuple[int, ...]) -> int:
    """Exact for these mixes: each size divides the next, and no job needs more than two nodes."""
    small = [size for size in sizes if size <= max(nodes)]
    return max(
        count + _most_in_single_nodes(small, left)
        for count in range(len(sizes) - len(small) + 1)
        for left in _after_large_jobs(sizes[-1:], count, nodes)
    )


@cache
def _after_large_jobs(size: tuple[int, ...], count: int, nodes: tuple[int, ...]) -> set[tuple[int, ...]]:
    """Every way that the nodes can be left, once `count` jobs of this size each lie in two of them."""
    if not count:
        return {nodes}
    ways = set()
    for room in _after_large_jobs(size, count - 1, nodes):
        for first, second in combinations(range(len(room)), 2):
            for part in range(max(size[0] - room[second], 0), min(room[first], size[0]) + 1, 4):
                taken = {first: part, second: size[0] - part}
                ways.add(tuple(sorted(free - taken.get(node, 0) for node, free in enumerate(room))))
    return ways


def _most_in_single_nodes(sizes: list[int], nodes: tuple[int, ...]) -> int:
    """The largest are dropped until, for each size, the jobs of at least that size fit the blocks of that size."""
    for count in range(len(sizes), 0, -1):
        kept = sizes[:count]
        if all(
            sum(each for each in kept if each >= size) <= sum(node - node % size for node in nodes)
            for size in set(kept)
        ):
            return count
    return 0


def main() -> None:
    print("| Mix | NUMA nodes x CPUs | HTCondor | `pack` | `balance` | With `make_room` | Best possible | Moves |")
    print("|---|---|---|---|---|---|---|---|")
    for mix, sizes in MIXES.items():
        for name, machine in MACHINES.items():
            topology = machine.topology
            runs = list(full_load(sizes, len(topology.online)))
            empty = CpuAllocator(topology, topology.online)
            ours = (
                CorepinNode(empty.without(()), rules) for rules in (Rules(fill="pack"), Rules(), Rules(make_room=True))
            )
            playback = Playback(runs, LocalityBaseline(topology, empty), empty)
            scores = [playback.score(rule) for rule in (StockNode(topology.online), *ours)]
            shares = [score.tight[NODES] / score.samples for score in scores]
            shares.append(best_possible(runs, tuple(map(len, topology.numa_domains))))
            cells = [mix, name, *(f"{share:.1%}" for share in shares), f"{scores[-1].moves / JOBS:.2f}"]
            print(f"| {' | '.join(cells)} |", flush=True)
