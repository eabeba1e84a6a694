"""A trace of job starts and ends, one JSON object on each line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping

from .simulation import Answer, Ours, ReplayedJob

MAX_WANTED = 1_000_000
_FORMAT = 'write {"start": "NAME", "cpus": N} or {"end": "NAME"}'


def replay(node: Ours, lines: Iterable[str]) -> Iterator[Answer]:
    """One answer for each line that is not blank."""
    for number, line in enumerate(lines, 1):
        try:
            if "\N{REPLACEMENT CHARACTER}" in line:  # so two names could be taken for one
                raise ValueError("not UTF-8; save the trace in that encoding")
            if text := line.removeprefix("\ufeff").strip():
                yield _apply(node, json.loads(text))
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: not JSON ({error.msg} at column {error.colno}); {_FORMAT}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number}: {error}") from None


def _apply(node: Ours, event: object) -> Answer:
    if not isinstance(event, dict):
        raise ValueError(f"not a JSON object; {_FORMAT}")
    if event.keys() - {"memory_mb"} == {"start", "cpus"}:
        return _start(node, _name(event["start"]), _whole(event, "cpus", 1), _whole(event, "memory_mb", 0))
    if event.keys() == {"end"}:
        return _end(node, _name(event["end"]))
    if event.keys() == {"wanted"}:
        return _loans(node, event["wanted"])
    raise ValueError(f"the keys {json.dumps(list(event))} are neither a start nor an end; {_FORMAT}")


def _name(job: object) -> str:
    if not isinstance(job, str):
        raise ValueError(f"the job name {json.dumps(job)} is not a string; put it in double quotes")
    return job


def _whole(event: Mapping[str, object], key: str, least: int) -> int:
    value = event.get(key, least)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise ValueError(f'"{key}" is {json.dumps(value)}; write a whole number from {least} up, without quotes')
    return value


def _start(node: Ours, job: str, cpus: int, memory_mb: int) -> Answer:
    if node.runs(job):
        raise ValueError(f"job {json.dumps(job)} is already running; end it first, or use another name")
    if cpus > node.allocator.capacity:
        raise ValueError(f'"cpus" is {cpus}, but the machine holds {node.allocator.capacity}; check --oversubscription')
    return node.start(job, ReplayedJob(cpus, memory_mb))


def _end(node: Ours, job: str) -> Answer:
    if not node.runs(job):
        raise ValueError(f"job {json.dumps(job)} is not running; start it first")
    node.end(job)
    return {}


def _loans(node: Ours, wanted: object) -> Answer:
    if not node.rules.lend:
        raise ValueError('a "wanted" line asks for loans; add --lend local or --lend anywhere')
    if not isinstance(wanted, dict):
        raise ValueError('"wanted" is not a JSON object; write {"wanted": {"NAME": 1.5}}')
    for job, cpus in wanted.items():
        if not node.runs(job):
            raise ValueError(f"job {json.dumps(job)} is not running; start it first")
        if isinstance(cpus, bool) or not isinstance(cpus, (int, float)) or not 0 <= cpus <= MAX_WANTED:
            mend = f"write a number from 0 to {MAX_WANTED}, without quotes"
            raise ValueError(f"job {json.dumps(job)} wants {json.dumps(cpus)} CPUs; {mend}")
    return node.loans(wanted)
