"""Which side a job ran on, where its own ad does not say or cannot be believed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import TypeVar

from ..history.run import COMPLETED
from ..history.samples import EVICTED, Sample

UNLIKELY = 1e-4

Key = TypeVar("Key", bound=Hashable)


def split(runs: Iterable[Sample], key: Callable[[Sample], Key]) -> dict[Key, list[Sample]]:
    """Each part keeps the order of the whole."""
    parts = defaultdict(list)
    for run in runs:
        parts[key(run)].append(run)
    return parts


def settle(runs: Iterable[Sample], pinned_machines: Sequence[str] = ()) -> None:
    """Sets `pinned` of each run. The patterns name machines whose jobs are pinned unless they say otherwise."""
    machines = split(runs, lambda run: run.machine)
    for pattern in pinned_machines:
        for name in _matching(machines, pattern):
            for run in machines[name]:
                run.pinned = run.says_pinned = run.says_pinned is not False
    pinning = []
    for jobs in machines.values():
        first_runs = [run for run in jobs if run.outcome != EVICTED]
        if any(run.pinned for run in first_runs or jobs):
            pinning.append(jobs)
        else:
            for run in jobs:  # a job that ran again may still carry the status from its earlier machine
                run.pinned = False
    _doubt_silent_jobs(pinning)


def take_silence_for_unpinned(runs: Sequence[Sample]) -> None:
    """If no job is known to be unpinned, the silent jobs of clusters that report their pinned jobs are taken to be."""
    if all(run.pinned for run in runs):
        reporting = {(run.access_point, run.cluster) for run in runs if run.says_pinned}
        for run in runs:
            run.pinned = not (run.is_in_doubt and (run.access_point, run.cluster) in reporting)


def _matching(names: Iterable[str], pattern: str) -> list[str]:
    lowered = pattern.lower()
    if found := [name for name in names if fnmatchcase(name, lowered) or fnmatchcase(name.partition(".")[0], lowered)]:
        return found
    raise ValueError(f"--pinned: no job in the history ran on a machine named {pattern!r}")


def _doubt_silent_jobs(machines: list[list[Sample]]) -> None:
    """A job can be pinned without saying so. Only a long stretch of silent jobs shows that a machine did not pin.

    How long it must be follows from the share of silent jobs among those that started between two pinned ones.
    """
    stretches, silent, speaking = [], 0, 0
    for jobs in machines:
        parts = [(is_silent, list(part)) for is_silent, part in groupby(jobs, lambda run: run.says_pinned is None)]
        for at, (is_silent, part) in enumerate(parts):
            completed = sum(run.outcome == COMPLETED for run in part)
            if is_silent:
                stretches.append((part, completed))
                silent += completed if 0 < at < len(parts) - 1 else 0
            else:
                speaking += completed
    silent_share = silent / (silent + speaking or 1)
    for part, completed in stretches:
        if silent_share**completed > UNLIKELY:
            for run in part:
                run.pinned = True
