"""`corepin measure` finds out which way to pin gets the most work out of this machine.

A way is one manner of giving CPUs to the copies of a job (see analysis/measurement/ways.py). The stock ways are those
that need no corepin: no pinning, and HTCondor's own.
"""

from __future__ import annotations

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..analysis.history.ticker import CLEAR
from ..analysis.measurement import ways
from ..analysis.measurement.result import Result, result_of
from ..analysis.measurement.rounds import Measurement
from ..analysis.measurement.settings import DEFAULT_SECONDS, USUAL_CPUS, Settings, parse_load
from ..analysis.measurement.verdict import ALIKE, GAIN
from ..topology import sysfs
from . import table

LOG_SECONDS = 10
STOCK_NAMES = {ways.UNPINNED: "unpinned jobs", ways.HTCONDOR: "HTCondor's own pinning"}
WORKLOAD_NAMES = {"command": "Your command", "cpu": "Bound by the CPU", "memory": "Bound by memory"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cpus", type=int, metavar="N", help=f"CPUs for each copy (default: {USUAL_CPUS}, or half of a small machine)"
    )
    parser.add_argument("--load", default="100%", metavar="SHARE", help="how full the machine is (default: 100%%)")
    parser.add_argument(
        "--seconds",
        type=float,
        default=DEFAULT_SECONDS,
        metavar="S",
        help="how long it may take (default: %(default)s)",
    )
    parser.add_argument("--whole-cores", action="store_true", help="count cores, not hyperthreads")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument(
        "command",
        nargs=argparse.REMAINDER,
        metavar="-- COMMAND",
        help="a job that does a fixed amount of work (default: two built-in workloads)",
    )


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    settings = Settings(command, args.cpus, parse_load(args.load), args.seconds, args.whole_cores)
    with _progress_display() as show:
        measurement = Measurement(settings, sysfs.read(), show)
        measurement.run()
    result = result_of(measurement)
    print(json.dumps(result) if args.json else "\n".join(lines(result)))
    return 0


@contextmanager
def _progress_display() -> Iterator[Callable[[Measurement], None]]:
    """Yields a function that shows a measurement's progress on stderr.

    On a terminal it rewrites one line. In a log it adds a new line every `LOG_SECONDS`.
    """
    is_terminal, due = sys.stderr.isatty(), 0.0

    def show(measurement: Measurement) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + (1 if is_terminal else LOG_SECONDS)
            discarded = f", {len(measurement.discarded)} discarded" if measurement.discarded else ""
            text = f"Rounds: {len(measurement.rounds)} done{discarded}; {max(measurement.seconds_left, 0):.0f} s left"
            print(f"{CLEAR}{text}" if is_terminal else f"{text}\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_terminal:
            print(CLEAR, end="", file=sys.stderr, flush=True)


def lines(result: Result) -> Iterator[str]:
    """Yields the lines of the report: a heading, a table for each workload, and the conclusion."""
    yield "Copies at a time: {copies}, each with {cpus} of the {slot_cpus} CPUs. Rounds: {rounds}.".format_map(result)
    if discarded := result["discarded"]:
        yield table.printable(f"Rounds discarded: {len(discarded)}, the last because {discarded[-1]}.")
    if failed := result.get("failed_runs"):
        yield f"Runs that failed: {failed}. Their time counts, and their work does not."
    for name, figures in result["workloads"].items():
        heading = [WORKLOAD_NAMES[name], "RUNS AN HOUR", "AGAINST UNPINNED", "95% INTERVAL"]
        yield ""
        yield from table.lines([heading, *(_row(way, each, result["masks"]) for way, each in figures.items())], 1)
    yield ""
    yield from _conclusion(result)
    yield from (f"{name}: {value}" for name, value in result["group_vars"].items())


def _row(way: str, figures: Result, masks: Result) -> list[str]:
    """Returns the table's row for one way to pin, which names any earlier way that has the same masks."""
    first = next(other for other in masks if masks[other] == masks[way])
    name = way if first == way else f"{way} (same masks as {first})"
    against = ["-", "-"] if first == ways.UNPINNED else [f"{figures['estimate'] - 1:+.1%}", _interval(figures)]
    return [name, f"{figures['runs_per_hour']:.0f}", *against]


def _interval(ratio: Result) -> str:
    """Returns the ratio's confidence interval as text, such as "+1.0% to +3.5%"."""
    return f"{ratio['low'] - 1:+.1%} to {ratio['high'] - 1:+.1%}"


def _conclusion(result: Result) -> Iterator[str]:
    """Yields the sentences that state the verdict."""
    way, stock, against = result["best"], STOCK_NAMES[result["best_of_stock"]], result["against_stock"]
    if result["verdict"] == GAIN:
        yield f"{way} did {against['estimate'] - 1:.1%} more work than {stock} ({_interval(against)})."
        yield "For such nodes, put this in group_vars:"
    elif result["verdict"] != ALIKE:
        yield f"Stock does as well: none of our ways did clearly more work than {stock}."
        if way:
            yield f"The best of ours was {way} ({_interval(against)}). If you pin such nodes, put this in group_vars:"
    elif result["largest_gap"]:
        yield f"The ways cannot be told apart. A gap of up to {result['largest_gap']:.1%} could have been missed."
        yield "A measurement of more seconds can find a smaller one."
    else:
        yield "The ways cannot be told apart, since they all give the same masks. Try fewer CPUs for each copy."
