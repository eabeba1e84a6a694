"""How often `corepin compare` claims an effect that is not there, and how often it finds one that is."""

import argparse
from dataclasses import replace
from functools import partial
from math import pi, sin
from statistics import median

from plugins.module_utils.cli import compare
from tests import histories
from tests.histories import Pool, Program, lowered

SEEDS_WITHOUT_EFFECT = 400
SEEDS_WITH_EFFECT = 50
GAINS = (0.05, 0.1, 0.2)


def sized(pinned: int, machines: int, days: int, spread: float) -> Pool:
    """The history begins four days before the trial."""
    return Pool(machines=machines, days=days + 4, pins=lambda node, day: node < pinned and day >= 4, spread=spread)


# Six of 24 nodes pin for the last three days of seven. Each job is a cluster, so clusters tell nothing of the time.
small_trial = partial(Pool, cluster_size=1)


def drift(machine, day):
    return 1 - 0.2 * day / 7


def fails_now_and_then(ad, machine, chance):
    """Every machine loses a tenth of its jobs, and one of the pinned ones loses nearly all within minutes."""
    if machine == 0 and chance.random() < 0.9:
        return {"ExitCode": 1, "CompletionDate": ad["JobCurrentStartDate"] + 900}
    return chance.choice([{"ExitCode": 1}, {"JobStatus": 3}, {"NumJobStarts": 2}]) if chance.random() < 0.1 else {}


TRIALS = {
    **{
        f"{pinned} of {machines} nodes, {days} days, spread {spread}": sized(pinned, machines, days, spread)
        for spread in (0.3, 1.0)
        for pinned, machines, days in ((3, 24, 3), (6, 24, 3), (6, 24, 14), (24, 48, 7))
    },
    "jobs get 20% shorter over the week": small_trial(slowness=drift),
    "the same, and no hardware is named": small_trial(slowness=drift, hardware=False),
    "a faster rack, and no hardware is named": small_trial(
        slowness=lambda machine, day: 0.7 if machine < 6 else 1, hardware=False, spread=0.6
    ),
    "pinned nodes run only at night, when jobs are shorter": small_trial(
        slowness=lambda machine, day: 1 + 0.3 * sin(2 * pi * day), is_open=lambda node, day: node >= 6 or day % 1 > 0.5
    ),
    "a roll-out in stages, with drift": small_trial(pins=lambda machine, day: day >= 2 + machine // 6, slowness=drift),
    "a roll-back, with drift": small_trial(pins=lambda machine, day: machine < 6 and 1 <= day < 4, slowness=drift),
    "machines differ by 10%": small_trial(machine_spread=0.1),
    "both sides lose jobs, and one node is a black hole": small_trial(fate=fails_now_and_then),
    "long jobs are cut off, spread 1.0": small_trial(spread=1.0),
    "clusters of four that differ widely": small_trial(cluster_size=4, cluster_spread=0.7),
    "pilots of 24 hours": small_trial(programs=(Program("cms", 24, 8),), fixed_length=True, spread=0.15),
    "spread 1.0, with the running jobs": small_trial(spread=1.0, queue=True),
    "a rack that is 5% faster under the same name": small_trial(slowness=lambda node, day: 0.95 if node < 6 else 1),
    "pilots of 18 to 24 hours": histories.UNEVEN_PILOTS,
    "pinned nodes get more of an owner's large jobs": histories.UNEVEN_MEMORY,
    "the main owners keep to their own nodes": histories.OWN_NODES,
    "many short jobs and a few long ones": histories.SHORT_AND_LONG,
}


def results(pool: Pool, seeds: int) -> list[dict]:
    parser = argparse.ArgumentParser()
    compare.add_arguments(parser)
    return [compare.as_data(compare.judge(lowered(pool.ads(seed)), parser.parse_args([]))) for seed in range(seeds)]


def share(found: list[dict], *verdicts: str) -> float:
    return sum(each["verdict"] in verdicts for each in found) / len(found)


def row(name: str) -> str:
    pool = TRIALS[name]
    nothing = results(pool, SEEDS_WITHOUT_EFFECT)
    gains = [results(replace(pool, change=-gain), SEEDS_WITH_EFFECT) for gain in GAINS]
    shares = (
        share(nothing, "faster", "slower"),
        share(nothing, "cannot tell"),
        *(share(each, "faster") for each in gains),
    )
    estimate = median([each["change"] for each in gains[-1] if each["change"] is not None] or [0])
    jobs = median(each["jobs"]["pinned"] for each in nothing)
    return f"{name:55}{jobs:12.0f}{''.join(f'{each:12.1%}' for each in (*shares, -estimate))}"


def main() -> None:
    print(f"{SEEDS_WITHOUT_EFFECT} histories without an effect, and {SEEDS_WITH_EFFECT} with each gain")
    titles = (
        "pinned jobs",
        "false claim",
        "no verdict",
        *(f"finds {gain:.0%}" for gain in GAINS),
        f"{GAINS[-1]:.0%} reads",
    )
    print(f"{'':55}{''.join(f'{title:>12}' for title in titles)}")
    for name in TRIALS:
        print(row(name), flush=True)
    found = results(histories.SHORT_GAIN_LONG_LOSE, SEEDS_WITH_EFFECT)
    holding = sum(each["low"] < histories.ITS_TRUE_CHANGE < each["high"] for each in found) / len(found)
    print(f"Short jobs gain 5% and long ones lose 15%: {holding:.0%} of the intervals hold the true change.")
