"""Decides whether a job ran on the pinned or the unpinned side, even if its ad is out of date or silent on that."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import groupby
from typing import TypeVar

from ..history.run import COMPLETED
from ..history.samples import EVICTED, Sample

UNLIKELY = 1e-4  # A stretch of silent jobs with a lower probability is not put down to chance.

Key = TypeVar("Key", bound=Hashable)


def split(runs: Iterable[Sample], key: Callable[[Sample], Key]) -> dict[Key, list[Sample]]:
    """Returns the runs grouped by a key. Each list keeps the original order."""
    parts = defaultdict(list)
    for run in runs:
        parts[key(run)].append(run)
    return parts


def assign(runs: Iterable[Sample], pinned_machines: Sequence[str] = ()) -> None:
    """Decides which runs count as pinned, and sets their `pinned`.

    `pinned_machines` holds the glob patterns of --pinned. A job on such a machine is treated as if its ad said that it
    was pinned, unless the ad denies it. On any machine that pinned some jobs, a job whose ad says nothing may be marked
    as possibly pinned; see `_mark_possibly_pinned`.
    """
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
            for run in jobs:  # A job that ran again may still carry the status from its earlier machine.
                run.pinned = False
    _mark_possibly_pinned(pinning)


def take_silence_for_unpinned(runs: Sequence[Sample]) -> None:
    """Marks some possibly pinned jobs as unpinned, if the unpinned side would otherwise be empty.

    Such a job is silent: its ad says nothing about pinning. It becomes unpinned if another job of its cluster does say
    that it was pinned.
    """
    if all(run.pinned for run in runs):
        reporting = {(run.access_point, run.cluster) for run in runs if run.says_pinned}
        for run in runs:
            run.pinned = not (run.may_be_pinned and (run.access_point, run.cluster) in reporting)


def _matching(names: Iterable[str], pattern: str) -> list[str]:
    """Returns the machines whose full or short name matches a glob pattern. Raises ValueError if there are none."""
    lowered = pattern.lower()
    if found := [name for name in names if fnmatchcase(name, lowered) or fnmatchcase(name.partition(".")[0], lowered)]:
        return found
    raise ValueError(f"--pinned: no job in the history ran on a machine named {pattern!r}")


def _mark_possibly_pinned(machines: list[list[Sample]]) -> None:
    """Marks silent jobs as possibly pinned, unless a long stretch of them shows that their machine did not pin.

    `machines` has the jobs of each machine that pinned, in the order of their starts. A job is silent if its ad says
    nothing about pinning, which can happen to a pinned job too. How often it happens is estimated from the silent jobs
    between two jobs that are not silent. If one job in five is silent, six completed ones in a row are less likely than
    UNLIKELY, so they stay unpinned.
    """
    stretches, silent, reporting = [], 0, 0
    for jobs in machines:
        parts = [(is_silent, list(part)) for is_silent, part in groupby(jobs, lambda run: run.says_pinned is None)]
        for at, (is_silent, part) in enumerate(parts):
            completed = sum(run.outcome == COMPLETED for run in part)
            if is_silent:
                stretches.append((part, completed))
                silent += completed if 0 < at < len(parts) - 1 else 0
            else:
                reporting += completed
    silent_share = silent / (silent + reporting or 1)
    for part, completed in stretches:
        if silent_share**completed > UNLIKELY:
            for run in part:
                run.pinned = True
