"""One node's history under HTCondor's rule and under ours, side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..placement.allocator import CpuAllocator
from ..topology.model import Topology
from .history import History, Run
from .locality import LEVELS, Score, Yardstick, fitting, measure
from .simulation import Ours, Stock

NO_ROOM = "that found no room (check --sysroot and --oversubscription)"


def report(history: History, topology: Topology, empty: CpuAllocator) -> Iterator[str]:
    runs = fitting(sorted(history.runs, key=lambda run: (run.start, run.end, run.cpus)), empty.capacity)
    left_out = history.left_out + Counter({NO_ROOM: len(history.runs) - len(runs)})
    omissions = "; ".join(f"{count} {reason}" for reason, count in sorted(left_out.items()))
    if not runs:
        raise ValueError(f"no job is left to replay: {omissions}")
    yield f"Machine:  {empty.capacity} slot CPUs, NUMA nodes: {len(topology.numa_domains)}"
    yield f"History:  {history.host or 'unnamed host'}, {_summary(runs, empty.capacity)}"
    if omissions:
        yield f"Left out: {omissions}"
    yield ""
    rules: dict[str, Ours | Stock] = {
        # Where it counts cores, HTCondor still takes the lowest CPU numbers.
        "HTCondor": Stock(sorted(empty.layout.cpus)[: len(empty.load)]),
        "corepin": Ours(empty.without(()), make_room=False),
        "make_room": Ours(empty.without(()), make_room=True),
    }
    yardstick = Yardstick(topology, empty)
    yield from _table({name: measure(runs, rule, yardstick) for name, rule in rules.items()}, len(runs))


def _summary(runs: Sequence[Run], capacity: int) -> str:
    seconds = max(run.end for run in runs) - min(run.start for run in runs) or 1
    load = sum(run.cpus * (run.end - run.start) for run in runs) / (capacity * seconds)
    several = sum(run.cpus > 1 for run in runs)
    return f"{len(runs)} jobs ({several} multi-CPU) in {seconds / 3600:.1f} hours, {load:.0%} full on average"


def _table(scores: Mapping[str, Score], starts: int) -> Iterator[str]:
    rows = {"": list(scores)}
    for level in LEVELS:
        rows[f"In the fewest {level}"] = [
            f"{score.tight[level] / score.samples:.1%}" if score.samples else "-" for score in scores.values()
        ]
    rows["Moves per start"] = [f"{score.moves / starts:.2f}" for score in scores.values()]
    rows["  to another NUMA node"] = [f"{score.moves_across / starts:.2f}" for score in scores.values()]
    return (f"{label:<24}" + "".join(f"{cell:>11}" for cell in cells) for label, cells in rows.items())
