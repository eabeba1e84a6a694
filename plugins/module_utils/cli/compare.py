"""Implements `corepin compare`, which shows from a pool's history how pinned jobs did beside unpinned jobs.

The two sides are the unpinned and the pinned jobs. A group holds alike jobs, and a figure is what they are compared by,
such as their run time. A change is in the time that the same work takes, so -0.1 means that pinning saves a tenth.
analysis/trial/method.py has the method.
"""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..analysis.history import ads, options, source
from ..analysis.history.ads import Ad
from ..analysis.history.samples import CPU_TIME, LOSSES, REQUESTS, RUN_TIME, Samples
from ..analysis.trial import method
from ..analysis.trial.groups import DEFAULT_ATTRIBUTES
from ..analysis.trial.verdict import CANNOT_TELL, MAX_TOO_LONG, MIN_COVERAGE, WANTED_MARGIN, GroupChange, Trial
from ..wording import counted
from . import table

FORMAT = 1
SIDES = ("unpinned", "pinned")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="output of condor_history, and of condor_q (default: stdin)")
    add(
        "--by",
        type=options.names,
        action="extend",
        metavar="A,B",
        help="the attributes that make jobs of one size alike (default: Owner, Cmd, the requests, and the cluster)",
    )
    add(
        "--figure",
        type=_parse_figure,
        metavar="NAME",
        help=f"{RUN_TIME}, {CPU_TIME} for the CPU time delivered in an hour, or a job attribute of which more is better"
        f" (default: {RUN_TIME}, but {CPU_TIME} for jobs of a fixed length)",
    )
    add("--lower-is-better", action="store_true", help="less of the attribute that --figure names is better")
    add(
        "--pinned",
        type=lambda text: text.replace(",", " ").split() or [text],
        action="extend",
        metavar="NAMES",
        help="machines that pin although their jobs do not say so, such as 'node0[1-6],gpu*'",
    )
    add("--since", type=options.date, metavar="DATE", help="only jobs that started then or later")
    add("--same-machine", action="store_true", help="allow before against after, if few jobs ran side by side")
    add("--json", action="store_true", help="print the result as JSON")


def run(args: argparse.Namespace) -> int:
    trial = judge(source.in_files(args.files or ["-"]), args)
    print(json.dumps(as_data(trial)) if args.json else "\n".join(map(table.printable, describe(trial))))
    return 0


def judge(job_ads: Iterable[Ad], args: argparse.Namespace) -> Trial:
    """Returns the trial for these ads and options. Raises ValueError if an option does not fit the history."""
    if args.lower_is_better and args.figure in (None, RUN_TIME, CPU_TIME):
        raise ValueError("--lower-is-better needs a --figure that names a job attribute")
    chosen = (ad for ad in job_ads if ads.start(ad) >= args.since) if args.since else job_ads
    runs = Samples(chosen, list(dict.fromkeys(args.by or [])), args.figure or "")
    for at, name in enumerate(runs.by):
        if runs.all and not any(each.work.values[at] for each in runs.all):
            raise ValueError(f"--by: no job in the history has the attribute {name}")
    if runs.all and args.figure not in (None, RUN_TIME) and all(each.figure is None for each in runs.all):
        name = "RemoteUserCpu" if args.figure == CPU_TIME else args.figure
        raise ValueError(f"--figure: no job in the history has a number from 0 up in the attribute {name}")
    return Trial(runs, args.same_machine, args.pinned or (), args.lower_is_better)


def _parse_figure(text: str) -> str:
    """Parses the value of --figure."""
    if not text.isidentifier():
        raise argparse.ArgumentTypeError(f"{text!r} is not {RUN_TIME}, {CPU_TIME} or the name of one job attribute")
    return text.lower() if text.lower() in (RUN_TIME, CPU_TIME) else text


def as_data(trial: Trial) -> dict[str, Any]:
    """Returns the result in the form that --json prints."""
    result = trial.result
    estimate = None if result.verdict == CANNOT_TELL else result.estimate
    change, low, high = estimate.changes() if estimate else (None, None, None)
    jobs, machines = _counts(trial)
    lost = [sum(run.outcome in LOSSES for run in trial.runs.all if run.pinned == side) for side in (False, True)]
    return {
        "format": FORMAT,
        "verdict": result.verdict,
        "reason": None if estimate else _why_no_verdict(trial),
        "change": change,
        "low": low,
        "high": high,
        "figures": _figure_names(trial),
        "by_figure": _change_by_figure(trial) if estimate else {},
        "same_machine": result.same_machine,
        "same_time": result.same_time,
        "jobs": dict(zip(SIDES, jobs)),
        "machines": dict(zip(SIDES, machines)),
        "left_out": trial.left_out,
        "core_hours": None if change is None else _core_hours(result.core_hours, change),
        "coverage": result.coverage,
        "gainers": [_group_as_data(trial, entry) for entry in result.gainers if estimate],
        "losers": [_group_as_data(trial, entry) for entry in result.losers if estimate],
        "lost_jobs": dict(zip(SIDES, lost)),
        "lost_more": SIDES[result.imbalance.pinned] if result.imbalance else None,
        "black_holes": trial.black_holes,
        "needed": result.needed and result.needed._asdict(),
    }


def _core_hours(unpinned: float, change: float) -> dict[str, float]:
    """Returns the core-hours that the same work takes on each side, given the unpinned ones and the change."""
    return {"unpinned": unpinned, "pinned": unpinned * (1 + change)}


def _group_as_data(trial: Trial, entry: GroupChange) -> dict[str, Any]:
    """Returns one group that gained or lost, in the form that --json prints."""
    change, low, high = entry.estimate.changes() if entry.estimate else (entry.change, None, None)
    work, cluster = entry.group.work, entry.group.cluster
    names = {name: value for name, value in zip(trial.runs.by or DEFAULT_ATTRIBUTES, work.values) if value}
    return {
        "group": {**names, **({"ClusterId": int(cluster)} if cluster else {})},
        "cpus": work.cpus,
        "requests": {name: amount for name, amount in zip(REQUESTS, work.requests) if amount},
        "change": change,
        "low": low,
        "high": high,
        "core_hours": _core_hours(entry.core_hours, change),
    }


def _counts(trial: Trial) -> tuple[Sequence[int], Sequence[int]]:
    """Returns the numbers of jobs and the numbers of machines, each as (unpinned, pinned).

    It counts the compared jobs or, if none were compared, the usable jobs.
    """
    if (found := trial.result.effect).compared:
        return found.jobs, found.machines
    sides = trial.usable(False), trial.usable(True)
    return [len(side) for side in sides], [len({run.machine for run in side}) for side in sides]


def _figure_names(trial: Trial) -> list[str]:
    """Returns the names of the figures by which the groups were judged."""
    other = trial.runs.figure or CPU_TIME
    effect = trial.result.effect
    return sorted({RUN_TIME if effect.judged_by[group].measure.is_run_time else other for group in effect.compared})


def _change_by_figure(trial: Trial) -> dict[str, dict[str, float]]:
    """Returns the change that each figure would give if all jobs were judged by it."""
    names = [trial.runs.figure] if trial.runs.figure else [RUN_TIME, CPU_TIME]
    estimates = zip(names, trial.result.effect.estimates_alone)
    return {name: dict(zip(("change", "low", "high"), each.changes())) for name, each in estimates if each}


def describe(trial: Trial) -> Iterator[str]:
    """Yields the lines of the report."""
    result, data = trial.result, as_data(trial)
    if data["reason"]:
        yield f"Cannot tell: {data['reason']}"
    else:
        yield from _finding(trial, data)
    if groups := len(result.effect.compared):
        place = "on like machines" if result.same_time else "each machine against itself"
        time = "started at about the same time" if result.same_time else "before and after"
        size = f"{counted(groups, 'group')} of alike jobs with {result.coverage:.0%} of the core-hours"
        yield f"Compared: {size}, {time}, {place}."
    yield from table.lines(
        [
            (f"{side.capitalize()}:", f"{counted(data['jobs'][side], 'job')} on {counted(machines, 'machine')}")
            for side, machines in reversed(data["machines"].items())
        ]
    )
    if trial.black_holes:
        yield f"These machines lose most of their jobs: {', '.join(trial.black_holes)}"
    if trial.left_out:
        yield f"Left out: {', '.join(f'{count} {reason}' for reason, count in trial.left_out.most_common())}"
    if groups > 1 and (entries := data["losers"] + data["gainers"]):
        yield ""
        yield from table.lines(
            [("LOST OR GAINED MOST", "CPUS", "TIME", "INTERVAL", "CORE-HOURS"), *map(_row, entries)], 1
        )


def _finding(trial: Trial, data: dict[str, Any]) -> Iterator[str]:
    """Yields the sentences that state the verdict, its interval and its caveats."""
    result, change, figures = trial.result, data["change"], data["figures"]
    verdict = result.verdict.capitalize()
    if figures == [RUN_TIME]:
        yield f"{verdict}: pinned jobs took {_more_or_less(change)} time than unpinned ones."
    elif RUN_TIME in figures:
        yield f"{verdict}: pinned jobs took {_more_or_less(change)} time for the same work than unpinned ones."
        yield "Jobs of a fixed length, such as pilots, were judged by the CPU time that they delivered."
    else:
        own = change if next(iter(result.effect.judged_by.values())).measure.lower_is_better else 1 / (1 + change) - 1
        what = (
            f"delivered {_more_or_less(own)} CPU time"
            if figures == [CPU_TIME]
            else f"had {_more_or_less(own)} {figures[0]}"
        )
        same_work = f"That is {_more_or_less(change)} time for the same work."
        yield f"{verdict}: pinned jobs {what} than unpinned ones. {same_work}"
    yield f"The 95% interval for that change is {data['low']:+.1%} to {data['high']:+.1%}."
    if not trial.runs.figure:
        yield _both_figures(data["by_figure"])
    unpinned, pinned = data["core_hours"].values()
    yield f"The work of these groups takes {unpinned:,.0f} core-hours unpinned, and {pinned:,.0f} pinned."
    if result.imbalance:
        yield f"Besides, {_describe_losses(trial)}"
    if not result.same_time:
        yield "Anything else that changed at the time of the roll-out is part of this result."
    if needed := result.needed:
        ways = f"{needed.jobs:,} pinned jobs or " if needed.jobs else ""
        yield (
            f"An interval of {WANTED_MARGIN:.0%} either way would take about {needed.times:.1f} times the data: "
            f"{ways}{needed.machines:,} pinned machines, and unpinned ones in proportion."
        )
        if not needed.jobs:
            yield "Most of the uncertainty comes from machines that differ, so add machines rather than days."


def _both_figures(by_figure: dict[str, dict[str, float]]) -> str:
    """Returns the sentence that gives the changes in run time and in CPU time, or advice if one is missing."""
    if by_figure.keys() != {RUN_TIME, CPU_TIME}:
        return "Too few jobs report their CPU time. If they are pilots, list RemoteUserCpu and RemoteSysCpu too."
    time, cpu = by_figure[RUN_TIME]["change"], 1 / (1 + by_figure[CPU_TIME]["change"]) - 1
    return f"Over all jobs, run time changed by {time:+.1%}, and the CPU time delivered in an hour by {cpu:+.1%}."


def _row(entry: dict[str, Any]) -> list[str]:
    """Returns the table cells for a group that gained or lost."""
    name = " ".join(f"cluster {value}" if name == "ClusterId" else value for name, value in entry["group"].items())
    name += f" ~{entry['requests']['RequestMemory']} MB" if "RequestMemory" in entry["requests"] else ""
    interval = "-" if entry["low"] is None else f"{entry['low']:+.0%} to {entry['high']:+.0%}"
    hours = entry["core_hours"]["pinned"] - entry["core_hours"]["unpinned"]
    return [name or "-", str(entry["cpus"]), f"{entry['change']:+.1%}", interval, f"{hours:+,.0f}"]


def _more_or_less(change: float) -> str:
    """Returns a change in words, such as "3.0% less"."""
    return f"{abs(change):.1%} {'less' if change < 0 else 'more'}"


def _describe_losses(trial: Trial) -> str:
    """Returns the clause that says which side lost more jobs, and how many."""
    assert trial.result.imbalance
    side, outcome, rates = trial.result.imbalance
    if rates[side] <= rates[not side]:  # The test compares alike jobs, and also weighs them by their core-hours.
        return (
            f"the {SIDES[side]} side lost more jobs of some kinds, such as long ones, "
            f"although fewer of all its jobs {outcome}."
        )
    return (
        f"the {SIDES[side]} side lost more jobs: {rates[side]:.1%} of its jobs {outcome}, "
        f"against {rates[not side]:.1%} of the {SIDES[not side]} ones."
    )


def _why_no_verdict(trial: Trial) -> str:
    """Returns the reason why there is no verdict, and what to do about it."""
    result, unpinned, pinned = trial.result, trial.usable(False), trial.usable(True)
    if result.imbalance:
        return f"{_describe_losses(trial)} Those that completed are no fair sample, so find the cause first."
    if not (unpinned or pinned):
        return "no job in the history can be used; the last line says why."
    if not pinned and any(run.pinned for run in trial.runs.all):
        return "no pinned job has completed yet."
    if not pinned:
        return "the history has no pinned job. If it lacks ChirpPinStatus, add that attribute or use --pinned."
    if not unpinned:
        return "the history has no unpinned job."
    if result.too_long > MAX_TOO_LONG and (result.effect.compared or any(run.hardware for run in pinned)):
        return f"{result.too_long:.0%} of the core-hours went to jobs that are too long for so short a trial."
    if result.estimate:
        return (
            f"jobs that ran on both sides have only {result.coverage:.0%} of the core-hours, and a verdict on the pool "
            f"needs {MIN_COVERAGE:.0%}. Pin some of the nodes that the main owners use, and leave some unpinned."
        )
    if not trial.groups:
        return "no two jobs are known to be alike. Add Owner and Cmd to the history's attributes, or use --by."
    if not result.same_time:
        return f"each side needs {method.MIN_JOBS} jobs with like jobs on the other, from the same machines."
    advice = (
        f"each side needs {method.MIN_JOBS} jobs from {method.MIN_UNITS} machines or more, with like jobs that "
        "started at about the same time on the other side."
    )
    if not any(run.hardware for run in trial.runs.all):
        advice += " To compare across machines, add CpuModelNumber to SYSTEM_JOB_MACHINE_ATTRS on the access points."
    return f"{advice} --same-machine can compare a machine before and after its roll-out."
