import random
from math import exp

import pytest

from plugins.module_utils.analysis.measurement.verdict import ALIKE, GAIN, STOCK_AS_GOOD, Rates, judge

WAYS = ("unpinned", "htcondor", "balance", "numa_node", "pack")


def measured(seed=1, rounds=12, noise=0.02, **gains):
    """The whole machine's speed drifts far more than the ways differ."""
    rng = random.Random(seed)
    speeds = (exp(rng.gauss(0, 0.3)) for _ in range(rounds))
    return Rates([{way: speed * gains.get(way, 1) * exp(rng.gauss(0, noise)) for way in WAYS} for speed in speeds])


@pytest.mark.parametrize("rounds", [3, 12])
def test_noise_alone_is_called_a_difference_at_most_once_in_twenty(rounds):
    verdicts = [judge(measured(seed, rounds, noise=0.3)).kind for seed in range(400)]

    assert verdicts.count(ALIKE) >= 376


@pytest.mark.parametrize(
    ("gains", "kind", "way", "stock"),
    [
        ({"numa_node": 1.2, "htcondor": 0.9}, GAIN, "numa_node", "unpinned"),
        ({"balance": 1.1, "pack": 1.3, "htcondor": 0.9}, GAIN, "pack", "unpinned"),
        ({"balance": 1.2, "numa_node": 1.21, "pack": 1.21, "htcondor": 1.1}, GAIN, "balance", "htcondor"),
        ({"htcondor": 1.2, "pack": 1.2}, STOCK_AS_GOOD, "pack", "htcondor"),
        ({"unpinned": 1.2}, STOCK_AS_GOOD, None, "unpinned"),
    ],
)
def test_a_way_is_recommended_if_it_beats_both_of_stocks(gains, kind, way, stock):
    assert judge(measured(**gains))[:3] == (kind, way, stock)


def test_a_sure_gain_of_under_a_percent_is_not_worth_a_change():
    found = judge(measured(noise=0.0001, balance=1.008))

    assert found.kind == ALIKE
    assert found.largest_gap == pytest.approx(0.008, abs=0.001)


def test_a_gain_that_could_come_from_starting_the_copies_does_not_count():
    def verdict(runs_per_second):
        return judge(Rates([{**dict.fromkeys(WAYS, runs_per_second), "pack": 1.04 * runs_per_second}] * 3, 2)).kind

    assert (verdict(2000), verdict(20)) == (ALIKE, GAIN)


def test_the_intervals_hold_the_truth():
    ratios = [measured(seed, 5, noise=0.1, pack=1.1).ratio("pack", "unpinned") for seed in range(200)]

    assert sum(ratio.low < 1.1 < ratio.high for ratio in ratios) >= 195
