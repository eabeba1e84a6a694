"""`corepin compare`: how pinned jobs did beside unpinned ones, from the pool's own history."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator

from ...history import effect, source
from ...history.effect import Effect
from ...history.runs import Runs
from . import table

FORMAT = 1
ROUNDING = 1e-9


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="output of condor_history -json or -long (default: stdin)"
    )
    parser.add_argument("--same-machine", action="store_true", help="compare only jobs that ran on the same machine")
    parser.add_argument("--json", action="store_true", help="print the same as data")


def run(args: argparse.Namespace) -> int:
    runs = Runs(source.in_files(args.files or ["-"]))
    found = effect.estimate(runs, args.same_machine)
    if not args.json:
        print(*describe(found, runs), sep="\n")
        return 0
    change, low, high = found.change or (None, None, None)
    sides = {name: dict(zip(("unpinned", "pinned"), getattr(found, name))) for name in ("jobs", "machines")}
    numbers = {"change": change, "low": low, "high": high, "same_machine": found.same_machine, **sides}
    print(json.dumps({"format": FORMAT, "verdict": verdict(found), **numbers, "left_out": runs.left_out}))
    return 0


def verdict(found: Effect) -> str:
    if not found.change:
        return "cannot tell"
    _, low, high = found.change
    return "faster" if high < -ROUNDING else "slower" if low > ROUNDING else "no clear difference"


def describe(found: Effect, runs: Runs) -> Iterator[str]:
    if found.change:
        change, low, high = found.change
        amount = f"{abs(change):.1%} {'less' if change < 0 else 'more'}"
        yield f"{verdict(found).capitalize()}: pinned jobs took {amount} time than unpinned ones."
        yield f"The 95% interval for that change is {low:+.1%} to {high:+.1%}."
    else:
        yield f"Cannot tell: {_what_is_lacking(found, runs)}"
    alike = "the same machine" if found.same_machine else "the same kind of hardware"
    yield f"Compared: jobs of one cluster and size, on {alike}. Groups with both kinds of job: {found.groups}."
    sides = zip(("Unpinned:", "Pinned:"), found.jobs, found.machines)
    rows = [(name, f"{jobs} jobs on {machines} machine{'s' * (machines != 1)}") for name, jobs, machines in sides]
    yield from table.lines(rows[::-1])
    alone = len(runs.all) - sum(found.jobs)
    if left_out := runs.left_out + Counter({"with no like job on the other side": alone}):
        yield f"Left out: {', '.join(f'{count} {reason}' for reason, count in left_out.most_common())}"


def _what_is_lacking(found: Effect, runs: Runs) -> str:
    sides = {run.pinned for run in runs.all}
    if not sides:
        return "no job in the history can be used; the last line says why."
    if True not in sides:
        return "the history has no pinned job. If it lacks ChirpPinStatus, add that attribute."
    if False not in sides:
        return "the history has no unpinned job."
    if not any(run.hardware for run in runs.all):
        advice = "To compare across machines, add CpuModelNumber to SYSTEM_JOB_MACHINE_ATTRS on the access points."
        return f"each side needs {effect.MIN_JOBS} jobs with like jobs on the other, from the same machines. {advice}"
    return (
        f"each side needs {effect.MIN_JOBS} jobs with like jobs on the other, from {effect.MIN_UNITS} machines or more."
    )
