"""How often `corepin compare` claims an effect that is not there, and how often it finds one that is.

`python -m benchmarks.compare --help` tells how to run a part of it.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import pi, sin
from operator import itemgetter
from statistics import fmean, median

from plugins.module_utils.analysis.history.samples import Sample, Samples
from plugins.module_utils.analysis.trial.verdict import CANNOT_TELL, FASTER, SLOWER, Comparison, Trial
from tests import histories
from tests.histories import Pool, Program, lowered

GAIN = 0.1
KIND = itemgetter("Owner", "RequestMemory", "LastRemoteHost", "ChirpPinStatus", "JobStatus", "ExitCode", "NumJobStarts")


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


class MadeUpSamples(Samples):
    """It takes a pool's ads as they are made. The command's reader gets the same from them, but more slowly."""

    def _read(self, job_ads: Iterable[dict]) -> None:
        readings = {}  # of the first ad of each kind, by the command's reader
        for ad in job_ads:
            if (kind := KIND(ad)) not in readings:
                readings[kind] = self._sample(next(lowered([ad])), ad["JobStatus"])
            like, start = readings[kind], ad["JobCurrentStartDate"]
            if ad["JobStatus"] == 4:
                seconds = ad["CompletionDate"] - start
                place = like.work, like.access_point, ad["ClusterId"], like.hardware, like.machine
                figure = round(ad["RemoteUserCpu"] / seconds, 3)
                self._add(Sample(*place, start, seconds, figure, like.outcome, like.says_pinned, like.pinned, 0))
            else:
                self._add(self._sample(next(lowered([ad])), ad["JobStatus"]))


def results(pool: Pool, seeds: Iterable[int]) -> Iterator[Comparison]:
    return (Trial(MadeUpSamples(pool.full_ads(seed))).result for seed in seeds)


def shares(pool: Pool, seeds: int) -> Counter[str]:
    """Returns the share of the histories that get each verdict."""
    counts = Counter(each.verdict for each in results(pool, range(seeds)))
    return Counter({verdict: count / seeds for verdict, count in counts.items()})


def row(name: str, options: argparse.Namespace) -> str:
    cells = []
    if options.without_effect:
        nothing = shares(TRIALS[name], options.without_effect)
        cells += [f"false claims {nothing[FASTER] + nothing[SLOWER]:5.1%}", f"no verdict {nothing[CANNOT_TELL]:6.1%}"]
    if options.with_gain:
        found = [
            (each.verdict, each.estimate)
            for each in results(replace(TRIALS[name], change=-GAIN), range(options.with_gain))
        ]
        read = median([estimate.changes()[0] for _, estimate in found if estimate] or [0])
        finds = fmean(verdict == FASTER for verdict, _ in found)
        cells += [f"finds {GAIN:.0%} in {finds:4.0%}", f"and reads it as {-read:5.1%}"]
    return f"{name:55}{'   '.join(cells)}"


def main(words: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[""], metavar="TEXT", help="only the trials whose names have it")
    parser.add_argument("--without-effect", type=int, default=400, metavar="HISTORIES")
    parser.add_argument("--with-gain", type=int, default=100, metavar="HISTORIES")
    options = parser.parse_args(words)
    print(f"{options.without_effect} histories without an effect, and {options.with_gain} with a gain")
    for name in TRIALS:
        if any(text in name for text in options.names):
            print(row(name, options), flush=True)
    if options.with_gain and options.names == [""]:
        intervals = [
            each.estimate.changes() for each in results(histories.SHORT_GAIN_LONG_LOSE, range(options.with_gain))
        ]
        holding = fmean(low < histories.ITS_TRUE_CHANGE < high for _, low, high in intervals)
        print(f"Short jobs gain 5% and long ones lose 15%: {holding:.0%} of the intervals hold the true change.")


if __name__ == "__main__":
    main(sys.argv[1:])
