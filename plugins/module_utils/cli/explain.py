"""Implements `corepin explain`, which says how a running or finished job ran, and what to change."""

from __future__ import annotations

import argparse
import re
from itertools import islice

from ..analysis.history import explanation, source
from ..analysis.history.ads import Ad
from . import table

MAX_JOBS = 10  # At most this many jobs of a cluster are explained.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("job", type=_parse_job, metavar="JOB", help="a job such as 42.0, or a cluster such as 42")
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="a history, or - for stdin (default: ask condor_q and condor_history)"
    )


def run(args: argparse.Namespace) -> int:
    found = _in_files(args.job, args.files) if args.files else _from_the_schedd(args.job)
    if not found:
        where = ", ".join(args.files) or "the queue or the history of this access point"
        raise ValueError(f"there is no job {args.job} in {where}")
    print("\n\n".join("\n".join(map(table.printable, explanation.sentences(ad))) for ad in found[:MAX_JOBS]))
    if len(found) > MAX_JOBS:
        print(f"\nThe cluster has more jobs than these {MAX_JOBS}. `corepin jobs --by ClusterId` sums them up.")
    return 0


def _parse_job(text: str) -> str:
    """Parses the JOB argument, and returns it in the form "42.0" or "42"."""
    if not re.fullmatch(r"[0-9]{1,10}(\.[0-9]{1,10})?\.?", text.strip()):  # condor_submit prints "cluster 42."
        raise argparse.ArgumentTypeError(f"{text!r} is not a job such as 42.0, or a cluster such as 42")
    return ".".join(str(int(part)) for part in text.strip().split(".") if part)


def _in_files(job: str, files: list[str]) -> list[Ad]:
    """Returns the ads of a job or cluster from files, up to MAX_JOBS + 1, which shows that there are more."""
    matching = (ad for ad in source.in_files(files) if f"{explanation.job_id(ad)}.".startswith(f"{job}."))
    return list(islice(matching, MAX_JOBS + 1))


def _from_the_schedd(job: str) -> list[Ad]:
    """Returns the ads of a job or cluster from the queue, and then from the history.

    The option -limit ends the search of the history as soon as enough ads are found.
    """
    found: list[Ad] = []
    most = 1 if "." in job else MAX_JOBS + 1
    for tool in ("condor_q", "condor_history"):
        if len(found) < most:
            found += source.from_tool(tool, [job, "-limit", str(most - len(found))], explanation.ATTRIBUTES)
    return found
