"""`corepin replay` runs the service's own placement on a trace of jobs or on HTCondor's history."""

from __future__ import annotations

import argparse
import json
import re
from fractions import Fraction
from itertools import chain
from math import floor
from typing import TextIO

from ..analysis.history import formats, source, ticker
from ..analysis.replay import comparison, history, trace
from ..analysis.replay.simulation import CorepinNode, Rules
from ..placement.allocator import MAX_OVERSUBSCRIPTION, CpuAllocator
from ..placement.layout import Layout
from ..placement.request import CONFINES, FILLS, LENDS
from ..topology import sysfs
from . import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="a trace, or the output of condor_history -json or -long (default: stdin)",
    )
    parser.add_argument(
        "--sysroot", default="/", metavar="DIR", help="the directory with the machine's sys/ and proc/ (default: /)"
    )
    parser.add_argument(
        "--oversubscription",
        type=_parse_oversubscription,
        default=1,
        metavar="N",
        help="slot CPUs for each CPU, such as 4 or 1.5",
    )
    parser.add_argument("--whole-cores", action="store_true", help="count cores, not hyperthreads")
    parser.add_argument(
        "--confine",
        choices=CONFINES,
        default=CONFINES[0],
        help="give a job CPUs of its own (the default), whole NUMA nodes, or whole L3 caches",
    )
    parser.add_argument(
        "--fill", choices=FILLS, default=FILLS[0], help="give a job one CPU on each core (the default), or whole cores"
    )
    parser.add_argument(
        "--make-room",
        action="store_true",
        help="move smaller jobs aside; a history is replayed both with and without this",
    )
    parser.add_argument(
        "--lend",
        choices=[lend for lend in LENDS if lend != "none"],
        help="lend idle CPUs to the jobs that lack CPU time",
    )
    parser.add_argument("--host", metavar="NAME", help="the execute node to replay, if the history has several")


def run(args: argparse.Namespace) -> int:
    with source.opened(args.file or "-") as stream:
        _replay(args, stream)
    return 0


def _parse_oversubscription(text: str) -> Fraction:
    """Parses the value of --oversubscription as an exact fraction."""
    if not re.fullmatch(r"\s*-?[0-9]{1,6}(\.[0-9]{1,9})?\s*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 4 or 1.5")
    if not 1 <= Fraction(text) <= MAX_OVERSUBSCRIPTION:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {MAX_OVERSUBSCRIPTION}")
    return Fraction(text)


def _replay(args: argparse.Namespace, stream: TextIO) -> None:
    """Prints a comparison if the stream holds a history, and one answer for each line if it holds a trace.

    With --host, the stream always counts as a history.
    """
    topology = sysfs.read(args.sysroot)
    sizes = Layout(topology, topology.allowed, args.whole_cores).sizes_for(args.oversubscription)
    allocator = CpuAllocator(topology, topology.allowed, floor(args.oversubscription), args.whole_cores, sizes)
    rules = Rules(args.confine, args.fill, args.make_room, args.lend)
    head = formats.head_of(stream)
    if args.host or formats.begins_history(head):
        runs = history.of_node(ticker.counting(formats.read(head, stream)), args.host)
        heading, rows = comparison.report(runs, topology, allocator, rules)
        print(*heading, "", *table.lines(rows, numbers_from=1), sep="\n")
        return
    for answer in trace.replay(CorepinNode(allocator, rules), chain(head, stream), topology.gpus):
        print(json.dumps(answer), flush=True)
