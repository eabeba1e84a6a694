"""Replays a trace of job starts and ends, which has one JSON object on each line.

A line may also ask which CPUs the jobs would borrow. The answer to a line has the CPUs of each job that it places,
moves or lends to.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...placement.preferences import PLACEMENTS
from ...topology.model import Cpus, Gpu
from .simulation import Answer, CorepinNode, ReplayedJob

MAX_WANTED = 1_000_000
_OPTIONAL_KEYS = {"memory_mb", "gpus", "placement", "max_sockets"}
_FORMAT = 'write {"start": "NAME", "cpus": N} or {"end": "NAME"}'


def replay(node: CorepinNode, lines: Iterable[str], gpus: Sequence[Gpu] = ()) -> Iterator[Answer]:
    """Yields one answer for each line that is not blank. `gpus` are the machine's GPUs.

    A bad line raises `ValueError`, with the line's number in the message.
    """
    for number, line in enumerate(lines, 1):
        try:
            if "\N{REPLACEMENT CHARACTER}" in line:  # Two different names could then look the same.
                raise ValueError("not UTF-8; save the trace in that encoding")
            if text := line.removeprefix("\ufeff").strip():
                yield _apply(node, json.loads(text), gpus)
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number}: not JSON ({error.msg} at column {error.colno}); {_FORMAT}") from None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {number}: {error}") from None


def _apply(node: CorepinNode, event: object, gpus: Sequence[Gpu]) -> Answer:
    """Applies one line of the trace to the simulated node, and returns the answer."""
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
    """Returns the job's name, or raises `ValueError` if it is not a string."""
    if not isinstance(job, str):
        raise ValueError(f"the job name {json.dumps(job)} is not a string; put it in double quotes")
    return job


def _whole_number(event: Mapping[str, object], key: str, least: int) -> int:
    """Returns the whole number under this key, or `least` if the key is absent.

    Raises `ValueError` if the value is not a whole number or is below `least`.
    """
    value = event.get(key, least)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int) or value < least:
        raise ValueError(f'"{key}" is {json.dumps(value)}; write a whole number from {least} up, without quotes')
    return value


def _job(event: Mapping[str, object], machine_gpus: Sequence[Gpu]) -> ReplayedJob:
    """Returns the job that a start event describes. A job in a trace uses all the memory that it asked for."""
    cpus, memory_mb = _whole_number(event, "cpus", 1), _whole_number(event, "memory_mb", 0)
    max_sockets = _whole_number(event, "max_sockets", 1) if "max_sockets" in event else 0
    gpus = _gpus(event.get("gpus", []), machine_gpus)
    return ReplayedJob(cpus, memory_mb, memory_mb, _placement(event), max_sockets, has_gpus=bool(gpus), gpus=gpus)


def _placement(event: Mapping[str, object]) -> str:
    """Returns the event's placement in lower case, or an empty string if it has none."""
    if "placement" not in event:
        return ""
    placement = event["placement"]
    if not isinstance(placement, str) or placement.lower() not in PLACEMENTS:
        choices = ", ".join(map(json.dumps, PLACEMENTS))
        raise ValueError(f'"placement" is {json.dumps(placement)}; write one of {choices}, or leave it out')
    return placement.lower()


def _gpus(indexes: object, machine_gpus: Sequence[Gpu]) -> tuple[Cpus, ...]:
    """Returns the local CPUs of the GPUs at these indexes in the machine's list, or raises `ValueError`."""
    given = f'"gpus" is {json.dumps(indexes)}'
    if not isinstance(indexes, list) or any(type(index) is not int for index in indexes):
        raise ValueError(f"{given}; write a list of indexes into the machine's list of GPUs, such as [0, 2]")
    if indexes and not machine_gpus:
        raise ValueError(f"{given}, but the machine has no GPU; check --sysroot")
    if not all(0 <= index < len(machine_gpus) for index in indexes):
        raise ValueError(f"{given}, but the machine's GPUs are numbered from 0 to {len(machine_gpus) - 1}")
    if len(set(indexes)) < len(indexes):
        raise ValueError(f"{given}; name each GPU once")
    return tuple(machine_gpus[index].local_cpus for index in indexes)


def _start(node: CorepinNode, name: str, job: ReplayedJob) -> Answer:
    """Starts the job, or raises `ValueError` if its name is in use or it is larger than the machine."""
    if node.runs(name):
        raise ValueError(f"job {json.dumps(name)} is already running; end it first, or use another name")
    if job.cpus > (capacity := node.allocator.capacity):
        raise ValueError(f'"cpus" is {job.cpus}, but the machine holds {capacity}; check --oversubscription')
    return node.start(name, job)


def _end(node: CorepinNode, job: str) -> Answer:
    """Ends the job, or raises `ValueError` if it is not running."""
    if not node.runs(job):
        raise ValueError(f"job {json.dumps(job)} is not running; start it first")
    node.end(job)
    return {}


def _loans(node: CorepinNode, wanted: object) -> Answer:
    """Checks the demands of a "wanted" line, and returns the CPUs that each job would borrow."""
    if not node.rules.lend:
        raise ValueError('a "wanted" line asks for loans; add --lend local, --lend anywhere or --lend gpu_jobs')
    if not isinstance(wanted, dict):
        raise ValueError('"wanted" is not a JSON object; write {"wanted": {"NAME": 1.5}}')
    for job, cpus in wanted.items():
        if not node.runs(job):
            raise ValueError(f"job {json.dumps(job)} is not running; start it first")
        if isinstance(cpus, bool) or not isinstance(cpus, (int, float)) or not 0 <= cpus <= MAX_WANTED:
            advice = f"write a number from 0 to {MAX_WANTED}, without quotes"
            raise ValueError(f"job {json.dumps(job)} wants {json.dumps(cpus)} CPUs; {advice}")
    return node.loans(wanted)
