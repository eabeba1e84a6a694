"""Implements `corepin jobs`, which shows who asks for more CPUs than their jobs use, or for fewer than they want.

A group is the jobs with the same values of the --by attributes. With --split, each group has two periods, before and
after that date. analysis/history/totals.py defines the numbers.
"""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .. import spreadsheet
from ..analysis.history import ads, options, source
from ..analysis.history.ads import Ad
from ..analysis.history.run import ATTRIBUTES
from ..analysis.history.totals import GroupFigures, Totals
from . import table

FORMAT = 1
NAMED_OWNERS = 10  # The text names at most this many of the owners whom pinning would slow.
COLUMNS = {
    "jobs": ("JOBS", "d"),
    "mean_hours": ("HOURS EACH", ".2f"),
    "asked": ("ASKED", ".1f"),
    "used": ("USED", ".1f"),
    "wanted": ("WANTED", ".1f"),
    "core_hours": ("CORE-HOURS", ".1f"),
    "wasted_core_hours": ("WASTED", ".1f"),
    "waited_core_hours": ("WAITED", ".1f"),
    "suggested": ("SUGGESTED", "d"),
}
SLOWED_COLUMNS = {"jobs": "{}", "asked": "{:.1f}", "used": "{:.1f}", "share": "{:.1%}"}

Row = dict[str, Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="a history, or - for stdin (default: condor_history)")
    parser.add_argument(
        "--by", type=options.names, action="extend", metavar="A,B", help="the attributes to group by (default: Owner)"
    )
    parser.add_argument(
        "--sort", choices=["wasted", "waited"], default="wasted", help="the core-hours to rank by (default: wasted)"
    )
    parser.add_argument("--user", "--owner", metavar="NAME", help="only this owner's jobs")
    parser.add_argument("--since", type=options.date, metavar="DATE", help="only jobs that started then or later")
    parser.add_argument(
        "--split", type=options.date, metavar="DATE", help="show the jobs before and after this date apart"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the result as JSON")
    form.add_argument("--csv", action="store_true", help="print the result as CSV")


def run(args: argparse.Namespace) -> int:
    by = list(dict.fromkeys(args.by or ["Owner"]))
    totals = Totals(_read_ads(args, by), by, args.split or 0, args.since or 0)
    if totals.missing_attributes and not totals.groups:
        raise ValueError(f"no ad in the history can be used: a job's ad needs numbers in {totals.missing_attributes}")
    rows = _ranked_rows(totals, by, f"{args.sort}_core_hours", bool(args.split))
    slowed = _slowed_rows(totals, sum(row["core_hours"] for row in rows))
    if args.json:
        data = {"format": FORMAT, "by": by, "groups": rows, "left_out": totals.left_out, "slowed_by_pinning": slowed}
        print(json.dumps(data))
    elif args.csv:
        print(spreadsheet.as_csv(_csv_rows(rows, by)), end="")
    else:
        print(
            *_table(rows, by, bool(args.split)), *_notes(rows, by, totals.left_out), *_slowed_warning(slowed), sep="\n"
        )
    return 0


def _read_ads(args: argparse.Namespace, by: list[str]) -> Iterator[Ad]:
    """Returns the ads from the files or from condor_history, limited to the owner that --user names."""
    if args.files:
        found = source.in_files(args.files)
    else:
        # The option -since would stop at the first old job, and the history is in the order of leaving the queue.
        terms = [f"Owner =?= {json.dumps(args.user, ensure_ascii=False)}"] if args.user else []
        terms += [f"EnteredCurrentStatus >= {args.since:.0f}"] if args.since else []
        only = ["-constraint", " && ".join(terms)] if terms else []
        found = source.from_tool("condor_history", only, [*ATTRIBUTES, "Owner", *by])
    return (ad for ad in found if ads.text(ad, "owner") == args.user) if args.user else found


def _slowed_rows(totals: Totals, core_hours: float) -> list[Row]:
    """Returns a row for each owner whom pinning would slow. `core_hours` is the total of all jobs."""
    return [
        {
            "owner": each.owner or None,
            "jobs": each.jobs,
            **{name: round(getattr(each, name), 4) for name in ("asked", "used", "core_hours")},
            "share": round(each.core_hours / (core_hours or 1), 4),
        }
        for each in totals.slowed_owners()
    ]


def _slowed_warning(slowed: list[Row]) -> Iterator[str]:
    """Yields the lines that list the owners whom pinning would slow, if there are any."""
    if slowed:
        share = sum(each["share"] for each in slowed)
        yield ""
        yield f"Pinning would slow these owners' unpinned jobs, which have {share:.1%} of all core-hours:"
        rows = (
            [each["owner"] or "-", *(form.format(each[name]) for name, form in SLOWED_COLUMNS.items())]
            for each in slowed[:NAMED_OWNERS]
        )
        yield from table.lines([["OWNER", *map(str.upper, SLOWED_COLUMNS)], *rows], 1)
        if len(slowed) > NAMED_OWNERS:
            yield f"--json names all {len(slowed)}."


def _ranked_rows(totals: Totals, by: list[str], key: str, is_split: bool) -> list[Row]:
    """Returns a row for each group and period, in descending order of the field `key`.

    A group's two periods stay together, and rank by their sum.
    """
    figures = {group: total.figures() for group, total in totals.groups.items()}
    ranks: Counter[tuple[str, ...]] = Counter()
    for (values, _), each in figures.items():
        ranks[values] += getattr(each, key) or 0
    return [
        {
            "group": {name: value or None for name, value in zip(by, values)},
            "period": ("after" if is_after else "before") if is_split else None,
            **{name: figure and round(figure, 4) for name, figure in figures[values, is_after]._asdict().items()},
        }
        for values, is_after in sorted(figures, key=lambda group: (-ranks[group[0]], group))
    ]


def _csv_rows(rows: list[Row], by: list[str]) -> Iterator[list[object]]:
    """Yields the header and the rows for --csv."""
    names = ["period", *GroupFigures._fields]
    yield ["format", *by, *names]
    for row in rows:
        yield [FORMAT, *(table.printable(value or "") for value in row["group"].values()), *map(row.get, names)]


def _table(rows: list[Row], by: list[str], is_split: bool) -> Iterator[str]:
    """Yields the lines of the main table."""

    def cells(row: Row) -> list[str]:
        figures = ("-" if row[name] is None else format(row[name], form) for name, (_, form) in COLUMNS.items())
        period = [row["period"]] if is_split else []
        return [*(value or "-" for value in row["group"].values()), *period, *figures]

    labels = [*map(str.upper, by), *(["PERIOD"] if is_split else [])]
    return table.lines([[*labels, *(title for title, _ in COLUMNS.values())], *map(cells, rows)], len(labels))


def _notes(rows: list[Row], by: list[str], left_out: Counter[str]) -> Iterator[str]:
    """Yields the notes below the table, which explain its columns and its gaps."""
    yield ""
    yield "ASKED, USED and WANTED are CPUs for each job. WASTED and WAITED are core-hours." if rows else "No jobs."
    if unmeasured := sum(row["jobs"] - row["jobs_with_used"] for row in rows):
        yield f"Jobs without a usable RemoteUserCpu or CpusUsage: {unmeasured}. Their waste is unknown."
    if unmeasured := sum(row["jobs"] - row["jobs_with_wanted"] for row in rows):
        yield f"Jobs without ChirpCpusWanted: {unmeasured}. Their waiting is unknown, so they get no smaller request."
    if any(row["wanted"] is not None and row["suggested"] is None for row in rows) and "RequestCpus" not in by:
        yield "SUGGESTED needs jobs of one size, which --by Owner,RequestCpus gives."
    for name in by:
        if rows and not any(row["group"][name] for row in rows):
            yield f"No job has the attribute {name}."
    if left_out:
        yield f"Left out: {'; '.join(f'{count} {reason}' for reason, count in left_out.most_common())}"
