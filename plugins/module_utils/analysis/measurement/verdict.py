"""Which way did the most work, and whether the rounds can show that.

Two ways are compared round by round, by the logarithm of their ratio. The intervals are widened for the number of such
pairs (Bonferroni's rule), so that all of them together hold the truth in 95% of measurements.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import permutations
from math import comb, exp, log, sqrt
from statistics import fmean, geometric_mean, stdev
from typing import NamedTuple

from ...intervals import students_t
from .ways import OURS, STOCK

RISK = 0.05
WORTH_HAVING = 1.01
START_SECONDS = 0.0005  # of each run go to starting it, so a smaller gain may be ours and not the job's

ALIKE = "cannot be told apart"
STOCK_AS_GOOD = "stock does as well"
GAIN = "pinning does more"


class Ratio(NamedTuple):
    estimate: float
    low: float
    high: float


class Rates:
    """The runs per second of each way in each round, with that many copies at a time."""

    def __init__(self, rounds: Sequence[Mapping[str, float]], copies: int = 1) -> None:
        self._copies = copies
        self._of = {way: tuple(rates[way] for rates in rounds) for way in rounds[0]}
        self.ways = list(self._of)
        pairs = max(comb(len(set(self._of.values())), 2), 1)
        self._errors = students_t(len(rounds) - 1, 1 - RISK / pairs)

    def mean(self, way: str) -> float:
        return geometric_mean(self._of[way])

    def ratio(self, way: str, other: str) -> Ratio:
        logs = [log(rate / others) for rate, others in zip(self._of[way], self._of[other])]
        margin = self._errors * stdev(logs) / sqrt(len(logs))
        return Ratio(*(exp(fmean(logs) + offset) for offset in (0, -margin, margin)))

    def beats(self, way: str, other: str) -> bool:
        return self.ratio(way, other).low > WORTH_HAVING + START_SECONDS * self.mean(way) / self._copies


class Verdict(NamedTuple):
    """`way` is the best of ours, unless none can be told from another. `stock` is the better of HTCondor's two."""

    kind: str
    way: str | None
    stock: str
    largest_gap: float  # that any way may have over another


def judge(rates: Rates) -> Verdict:
    pairs = list(permutations(rates.ways, 2))
    stock, gap = max(STOCK, key=rates.mean), max(rates.ratio(*pair).high for pair in pairs) - 1

    def unbeaten(ways: Collection[str]) -> list[str]:
        return [way for way in ways if not any(rates.beats(other, way) for other in ways)]

    ours = [way for way in OURS if way in rates.ways]
    if winners := [way for way in ours if all(rates.beats(way, other) for other in STOCK)]:
        return Verdict(GAIN, unbeaten(winners)[0], stock, gap)
    if not any(rates.beats(*pair) for pair in pairs):
        return Verdict(ALIKE, None, stock, gap)
    best = unbeaten(ours)
    return Verdict(STOCK_AS_GOOD, best[0] if len(best) < len(ours) else None, stock, gap)
