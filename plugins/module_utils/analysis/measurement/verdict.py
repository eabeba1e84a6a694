"""Decides which way to pin did the most work, and whether the rounds can show that.

Two ways are compared round by round, by the logarithm of their ratio. The intervals are widened for the number of such
pairs (Bonferroni's rule), so that all of them together hold the truth in 95% of measurements.

A way is one method of pinning, or none; ways.py lists them.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations
from math import comb, exp, log, sqrt
from statistics import fmean, geometric_mean, stdev
from typing import NamedTuple

from ...intervals import students_t
from .ways import OURS, STOCK

RISK = 0.05  # the chance that any of the intervals misses the truth
WORTH_HAVING = 1.01  # A way beats another only if it does at least this many times the work.
# Starting a run takes about this long, so a smaller gain may come from the measuring program and not from the job.
START_SECONDS = 0.0005

ALIKE = "cannot be told apart"
STOCK_AS_GOOD = "stock does as well"
GAIN = "pinning does more"


class Ratio(NamedTuple):
    """Holds the estimated ratio of two ways' rates, and the ends of its confidence interval."""

    estimate: float
    low: float
    high: float


class Rates:
    """Holds the runs per second of each way in each round, which were measured with `copies` copies at a time."""

    def __init__(self, rounds: Sequence[Mapping[str, float]], copies: int = 1) -> None:
        self._copies = copies
        self._rates_by_way = {way: tuple(rates[way] for rates in rounds) for way in rounds[0]}
        self.ways = list(self._rates_by_way)
        pairs = max(comb(len(set(self._rates_by_way.values())), 2), 1)
        self._t_value = students_t(len(rounds) - 1, 1 - RISK / pairs)

    def mean(self, way: str) -> float:
        """Returns the geometric mean of the way's runs per second."""
        return geometric_mean(self._rates_by_way[way])

    def ratio(self, way: str, other: str) -> Ratio:
        """Returns the work that `way` did divided by the work that `other` did, with the confidence interval."""
        logs = [log(rate / others) for rate, others in zip(self._rates_by_way[way], self._rates_by_way[other])]
        margin = self._t_value * stdev(logs) / sqrt(len(logs))
        return Ratio(*(exp(fmean(logs) + offset) for offset in (0, -margin, margin)))

    def beats(self, way: str, other: str) -> bool:
        """Returns whether the way clearly did more work than `other`.

        Even the low end of the confidence interval must be a gain that is worth having.
        """
        return self.ratio(way, other).low > WORTH_HAVING + START_SECONDS * self.mean(way) / self._copies


class Verdict(NamedTuple):
    """Holds the outcome of a measurement.

    `kind` is `ALIKE`, `STOCK_AS_GOOD` or `GAIN`. `way` is the best of corepin's ways, or None if they cannot be told
    apart. `stock` is the better of unpinned jobs and HTCondor's own pinning.
    """

    kind: str
    way: str | None
    stock: str
    largest_gap: float  # the largest lead that any way may have over another, as a fraction


def judge(rates: Rates) -> Verdict:
    """Returns the verdict on whether corepin does more work, and which of its ways to recommend.

    The verdict is `GAIN` if one of corepin's ways clearly beats both stock ways, `ALIKE` if no way clearly beats any
    other, and `STOCK_AS_GOOD` otherwise.
    """
    pairs = list(permutations(rates.ways, 2))
    stock, gap = max(STOCK, key=rates.mean), max(rates.ratio(*pair).high for pair in pairs) - 1

    def unbeaten(ways: Collection[str]) -> list[str]:
        """Returns the ways that no other way in the collection beats."""
        return [way for way in ways if not any(rates.beats(other, way) for other in ways)]

    ours = [way for way in OURS if way in rates.ways]
    if winners := [way for way in ours if all(rates.beats(way, other) for other in STOCK)]:
        return Verdict(GAIN, unbeaten(winners)[0], stock, gap)
    if not any(rates.beats(*pair) for pair in pairs):
        return Verdict(ALIKE, None, stock, gap)
    best = unbeaten(ours)
    return Verdict(STOCK_AS_GOOD, best[0] if len(best) < len(ours) else None, stock, gap)
