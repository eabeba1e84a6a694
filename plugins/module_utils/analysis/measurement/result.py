"""Turns a finished measurement into the data that `--json` prints and the playbook writes.

A way is one method of pinning, or none; ways.py lists them.
"""

from __future__ import annotations

from collections.abc import Mapping
from statistics import geometric_mean
from typing import Any

from ... import cpulist
from . import verdict, ways
from .rounds import Measurement
from .verdict import Rates

FORMAT = 1

Result = Mapping[str, Any]


def result_of(done: Measurement) -> Result:
    """Returns the measurement's verdict and the rates of each way. All workloads count equally for the verdict."""
    means = [{way: geometric_mean(row[way] for row in each.values()) for way in done.masks} for each in done.rounds]
    both = Rates(means, done.copies)
    found = verdict.judge(both)
    return {
        "format": FORMAT,
        "verdict": found.kind,
        "best": found.way,
        "group_vars": ways.group_vars(found.way) if found.way else {},
        "best_of_stock": found.stock,
        "against_stock": both.ratio(found.way, found.stock)._asdict() if found.way else None,
        "largest_gap": found.largest_gap,
        "slot_cpus": done.slot_cpus,
        "cpus": done.size,
        "copies": done.copies,
        "rounds": len(done.rounds),
        "discarded": done.discarded,
        "failed_runs": done.failed_runs,
        "masks": {way: list(map(cpulist.render, masks)) for way, masks in done.masks.items()},
        "workloads": {name: _rates_by_way(Rates([each[name] for each in done.rounds])) for name in done.rounds[0]},
    }


def _rates_by_way(rates: Rates) -> Result:
    """Returns each way's runs per hour, and its ratio to unpinned jobs with the confidence interval."""
    return {
        way: {"runs_per_hour": 3600 * rates.mean(way), **rates.ratio(way, ways.UNPINNED)._asdict()}
        for way in rates.ways
    }
