"""Replays one node's history under HTCondor's pinning and under corepin's, and compares the results in a table.

Throughout, `empty` is the allocator of the node's machine without any job.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from ...placement.allocator import CpuAllocator
from ...topology.model import Topology
from .history import History, ReplayedRun
from .locality import CORES, L3S, NODES, LocalityBaseline
from .playback import Playback, Score, runs_that_fit
from .simulation import CorepinNode, Rules, StockNode

DID_NOT_FIT = "that did not fit the free CPUs (check --sysroot and --oversubscription)"


def report(
    history: History, topology: Topology, empty: CpuAllocator, rules: Rules
) -> tuple[list[str], list[list[str]]]:
    """Replays the history, and returns the lines that say what was replayed and the rows of the table.

    It sorts `history.runs` in place, and leaves out the runs that would overbook the machine. Raises `ValueError` if no
    run is left.
    """
    history.runs.sort(key=lambda run: (run.start, run.end, run.job.cpus))
    runs = runs_that_fit(history.runs, empty.capacity)
    left_out = history.left_out + Counter({DID_NOT_FIT: len(history.runs) - len(runs)})
    omissions = "; ".join(f"{count} {reason}" for reason, count in sorted(left_out.items()))
    if not runs:
        raise ValueError(f"no job is left to replay: {omissions}")
    heading = [
        f"Machine:  {empty.capacity} slot CPUs, NUMA nodes: {len(topology.numa_domains)}",
        f"History:  {history.host or 'unnamed host'}, {_summary(runs, empty.capacity)}",
    ]
    if omissions:
        heading.append(f"Left out: {omissions}")
    if unknown := sum(run.wanted is None and run.end > run.start for run in runs):
        heading.append(f"Assumed:  {unknown} jobs without RemoteUserCpu keep all their CPUs busy")
    heading.append(f"Rules:    {_as_command_line(rules)}")
    playback = Playback(runs, LocalityBaseline(topology, empty), empty)
    scores = {name: playback.score(rule, name) for name, rule in _simulated_nodes(rules, empty).items()}
    return heading, _rows(scores, len(runs), rules)


def _as_command_line(rules: Rules) -> str:
    """Returns the command-line options for these rules, except --make-room, which has a column of its own."""
    fill = f" --fill {rules.fill}" if rules.confine == "cpus" else ""
    return f"--confine {rules.confine}{fill}" + (f" --lend {rules.lend}" if rules.lend else "")


def _summary(runs: Sequence[ReplayedRun], capacity: int) -> str:
    """Returns a phrase that says how many jobs ran, over how long, and how full they kept the machine."""
    seconds = max(run.end for run in runs) - min(run.start for run in runs) or 1
    load = sum(run.job.cpus * (run.end - run.start) for run in runs) / (capacity * seconds)
    several = sum(run.job.cpus > 1 for run in runs)
    return f"{len(runs)} jobs ({several} multi-CPU) in {seconds / 3600:.1f} hours, {load:.0%} full on average"


def _simulated_nodes(rules: Rules, empty: CpuAllocator) -> dict[str, CorepinNode | StockNode]:
    """Returns a simulated node for each column of the table, keyed by the column's title.

    Each column after "corepin" adds one option to that column's rules.
    """
    plain = rules._replace(make_room=False, lend=None)
    columns = {"corepin": plain}
    if rules.confine == "cpus":
        columns["make_room"] = plain._replace(make_room=True)
    if rules.lend:
        columns["lending"] = plain._replace(lend=rules.lend)
    return {
        "HTCondor": StockNode.like(empty),
        **{name: CorepinNode(empty.without(()), each) for name, each in columns.items()},
    }


def _rows(scores: Mapping[str, Score], starts: int, rules: Rules) -> list[list[str]]:
    """Returns the table, with a row for each figure that applies under the rules and a column for each score."""

    def row(form: str, ratio: Callable[[Score], tuple[float, float]]) -> list[str]:
        """Returns a formatted cell for each score. `ratio` picks the numerator and the denominator from a score."""
        return [format(part / whole, form) if whole else "-" for part, whole in map(ratio, scores.values())]

    def tight(level: str) -> list[str]:
        """Returns the cells that say how often jobs were in the fewest domains of this level."""
        return row(".1%", lambda score: (score.tight[level], score.samples))

    rows = {
        "": list(scores),
        "Speed against unpinned": row(".1%", lambda score: (score.work, score.unpinned_work)),
        "Crowding (1 is even)": row(".2f", lambda score: (score.crowded, score.busy)),
        "Memory that fits": row(".1%", lambda score: (score.fitting_mb, score.memory_mb)),
        f"In the fewest {NODES}": tight(NODES),
    }
    if rules.confine != "numa_node":  # A job on whole NUMA nodes has all their caches.
        rows[f"In the fewest {L3S}"] = tight(L3S)
    if rules.confine == "cpus":  # A job with a home has all its cores, and never moves.
        rows[f"In the fewest {CORES}"] = tight(CORES)
        rows["Moves per start"] = row(".2f", lambda score: (score.moves, starts))
        rows["  to another NUMA node"] = row(".2f", lambda score: (score.moves_across, starts))
    return [[label, *cells] for label, cells in rows.items()]
