"""A trace of job starts and ends, one JSON object on each line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...placement.preferences import PLACEMENTS
from ...topology.model import Cpus, Gpu
from .simulation import Answer, Ours, ReplayedJob

MAX_WANTED = 1_000_000
_OPTIONAL_KEYS = {"memory_mb", "gpus", "placement", "max_sockets"}
_FORMAT = 'write {"start": "NAME", "cpus": N} or {"end": "NAME"}'


def replay(node: Ours, lines: Iterable[str], gpus: Sequence[Gpu] = ()) -> Iterator[Answer]:
    """Yield one answer for each line that is not blank. `gpus` are those of the machine."""
    for number, line in enumerate(lines, 1):
        try:
            if "\N{REPLACEMENT CHARACTER}" in line:  # so two names could be taken for one
                raise ValueError("not UTF-8; save the trace in that encoding")
            if text := line.removeprefix("\ufeff").strip():
                yield _apply(node, json.loads(text), gpus)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: not JSON ({error.msg} at column {error.colno}); {_FORMAT}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number}: {error}") from None


def _apply(node: Ours, event: object, gpus: Sequence[Gpu]) -> Answer:
    if not isinstance(event, dict):
        raise ValueError(f"not a JSON object; {_FORMAT}")
    if event.keys() - _OPTIONAL_KEYS == {"start", "cpus"}:
        return _start(node, _name(event["start"]), _job(event, gpus))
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


def _job(event: Mapping[str, object], machine_gpus: Sequence[Gpu]) -> ReplayedJob:
    """A job in a trace holds all the memory that it asked for."""
    cpus, memory_mb = _whole(event, "cpus", 1), _whole(event, "memory_mb", 0)
    max_sockets = _whole(event, "max_sockets", 1) if "max_sockets" in event else 0
    gpus = _gpus(event.get("gpus", []), machine_gpus)
    return ReplayedJob(cpus, memory_mb, memory_mb, _placement(event), max_sockets, has_gpus=bool(gpus), gpus=gpus)


def _placement(event: Mapping[str, object]) -> str:
    if "placement" not in event:
        return ""
    placement = event["placement"]
    if not isinstance(placement, str) or placement.lower() not in PLACEMENTS:
        choices = ", ".join(map(json.dumps, PLACEMENTS))
        raise ValueError(f'"placement" is {json.dumps(placement)}; write one of {choices}, or leave it out')
    return placement.lower()


def _gpus(places: object, machine_gpus: Sequence[Gpu]) -> tuple[Cpus, ...]:
    """Return the local CPUs of the GPUs at these places in the machine's list."""
    given = f'"gpus" is {json.dumps(places)}'
    if not isinstance(places, list) or any(type(place) is not int for place in places):
        raise ValueError(f"{given}; write a list of places in the machine's list of GPUs, such as [0, 2]")
    if places and not machine_gpus:
        raise ValueError(f"{given}, but the machine has no GPU; check --sysroot")
    if not all(0 <= place < len(machine_gpus) for place in places):
        raise ValueError(f"{given}, but the machine's GPUs are numbered from 0 to {len(machine_gpus) - 1}")
    if len(set(places)) < len(places):
        raise ValueError(f"{given}; name each GPU once")
    return tuple(machine_gpus[place].local_cpus for place in places)


def _start(node: Ours, name: str, job: ReplayedJob) -> Answer:
    if node.runs(name):
        raise ValueError(f"job {json.dumps(name)} is already running; end it first, or use another name")
    if job.cpus > (capacity := node.allocator.capacity):
        raise ValueError(f'"cpus" is {job.cpus}, but the machine holds {capacity}; check --oversubscription')
    return node.start(name, job)


def _end(node: Ours, job: str) -> Answer:
    if not node.runs(job):
        raise ValueError(f"job {json.dumps(job)} is not running; start it first")
    node.end(job)
    return {}


def _loans(node: Ours, wanted: object) -> Answer:
    if not node.rules.lend:
        raise ValueError('a "wanted" line asks for loans; add --lend local, --lend anywhere or --lend gpu_jobs')
    if not isinstance(wanted, dict):
        raise ValueError('"wanted" is not a JSON object; write {"wanted": {"NAME": 1.5}}')
    for job, cpus in wanted.items():
        if not node.runs(job):
            raise ValueError(f"job {json.dumps(job)} is not running; start it first")
        if isinstance(cpus, bool) or not isinstance(cpus, (int, float)) or not 0 <= cpus <= MAX_WANTED:
            mend = f"write a number from 0 to {MAX_WANTED}, without quotes"
            raise ValueError(f"job {json.dumps(job)} wants {json.dumps(cpus)} CPUs; {mend}")
    return node.loans(wanted)
