"""How often `corepin compare` claims an effect that is not there."""

from plugins.module_utils.history import effect, runs
from plugins.module_utils.node.commands.compare import verdict
from tests.histories import history

SEEDS = 1000
PILOTS = {
    "6 of 24 machines": {},
    "3 of 24 machines": {"pinned": 3},
    "before and after": {"both_ways": True, "attributes": False},
}


def main() -> None:
    for name, pilot in PILOTS.items():
        lowered = (
            ({key.lower(): value for key, value in ad.items()} for ad in history(seed, **pilot))
            for seed in range(SEEDS)
        )
        claims = sum(verdict(effect.estimate(runs.Runs(each))) in ("faster", "slower") for each in lowered)
        print(f"no effect, {name}: one is claimed for {claims / SEEDS:.1%} of {SEEDS} seeds")
