"""`corepin replay`: the service's own placement, run on a trace of job starts and ends."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Iterator

from ..placement.ledger import Ledger
from ..placement.request import Request, Shares
from ..topology import sysfs

Answer = dict[str, Shares]

_FORMAT = 'write {"start": "NAME", "cpus": N} or {"end": "NAME"}'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sysroot", default="/", metavar="DIR", help="the directory with the machine's sys/ and proc/ (default: /)"
    )
    parser.add_argument(
        "--oversubscription", type=int, default=1, metavar="N", help="shares that one CPU carries (default: 1)"
    )


def run(args: argparse.Namespace) -> int:
    topology = sysfs.read(args.sysroot)
    ledger = Ledger(topology, topology.allowed, args.oversubscription)
    for answer in replay(ledger, sys.stdin.buffer):
        print(json.dumps(answer), flush=True)
    return 0


def replay(ledger: Ledger, lines: Iterable[bytes]) -> Iterator[Answer]:
    """One answer for each line that is not blank."""
    for number, line in enumerate(lines, 1):
        try:
            text = line.decode("utf-8-sig").strip()
            if text:
                yield _apply(ledger, json.loads(text))
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: not JSON ({error.msg} at column {error.colno}); {_FORMAT}") from None
        except UnicodeDecodeError:
            raise ValueError(f"line {number}: not UTF-8; save the trace in that encoding") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number}: {error}") from None


def _apply(ledger: Ledger, event: object) -> Answer:
    if not isinstance(event, dict):
        raise ValueError(f"not a JSON object; {_FORMAT}")
    if event.keys() == {"start", "cpus"}:
        return _start(ledger, _name(event["start"]), event["cpus"])
    if event.keys() == {"end"}:
        return _end(ledger, _name(event["end"]))
    raise ValueError(f"the keys {json.dumps(list(event))} are neither a start nor an end; {_FORMAT}")


def _name(job: object) -> str:
    if not isinstance(job, str):
        raise ValueError(f"the job name {json.dumps(job)} is not a string; put it in double quotes")
    return job


def _start(ledger: Ledger, job: str, cpus: object) -> Answer:
    if ledger.held(job):
        raise ValueError(f"job {json.dumps(job)} is already running; end it first, or use another name")
    if isinstance(cpus, float) and cpus.is_integer():
        cpus = int(cpus)
    if isinstance(cpus, bool) or not isinstance(cpus, int) or cpus < 1:
        raise ValueError(f'"cpus" is {json.dumps(cpus)}; write a whole number from 1 up, without quotes')
    if cpus > ledger.capacity:
        raise ValueError(f'"cpus" is {cpus}, but the machine holds {ledger.capacity}; check --oversubscription')
    ledger.hold(job, ledger.place(Request(cpus)))
    return {job: ledger.held(job)}


def _end(ledger: Ledger, job: str) -> Answer:
    if not ledger.held(job):
        raise ValueError(f"job {json.dumps(job)} is not running; start it first")
    ledger.release(job)
    return {}
