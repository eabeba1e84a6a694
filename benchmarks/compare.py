"""`corepin compare` on 500,000 made-up jobs, and how often it claims an effect that is not there."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from plugins.module_utils.history import effect, runs
from plugins.module_utils.node.commands.compare import verdict
from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs
from tests.histories import history, long_form

JOBS = 500_000
SEEDS = 1000
PILOTS = {
    "6 of 24 machines": {},
    "3 of 24 machines": {"pinned": 3},
    "before and after": {"both_ways": True, "attributes": False},
}


def seconds(*command) -> float:
    began = time.monotonic()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command, as_json, as_long = (Path(scratch, name) for name in ("corepin", "json", "long"))
        command.write_bytes(programs.command(system_python()))
        ads = list(history(1, -0.05, jobs=JOBS, machines=400, pinned=100))
        as_json.write_text(json.dumps(ads, indent=1))
        as_long.write_text(long_form(ads))
        floor = seconds(system_python(), "-c", f"import json; json.load(open({str(as_json)!r}))")
        for file in (as_json, as_long):
            taken = seconds(system_python(), command, "compare", file)
            print(f"-{file.name}: {taken:.1f} s, {taken / floor:.1f} times json.load")
    for name, pilot in PILOTS.items():
        lowered = (
            ({key.lower(): value for key, value in ad.items()} for ad in history(seed, **pilot))
            for seed in range(SEEDS)
        )
        claims = sum(verdict(effect.estimate(runs.Runs(each))) in ("faster", "slower") for each in lowered)
        print(f"no effect, {name}: one is claimed for {claims / SEEDS:.1%} of {SEEDS} seeds")
