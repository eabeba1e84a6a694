"""The time and memory that `corepin jobs` and `corepin compare` take for 500,000 made-up jobs."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs
from tests.histories import history, long_form, used

JOBS = 500_000


def cost(*arguments) -> tuple[float, float]:
    """Python's CPU seconds and peak MB for these arguments."""
    process = subprocess.Popen([system_python(), *arguments], stdout=subprocess.DEVNULL)
    _, status, spent = os.wait4(process.pid, 0)
    assert not status
    return spent.ru_utime + spent.ru_stime, spent.ru_maxrss / 1024


def write(as_json: Path, as_long: Path) -> None:
    """One ad at a time, since a child's peak memory starts from its parent's."""
    with as_json.open("w") as json_file, as_long.open("w") as long_file:
        for number, ad in enumerate(used(history(1, -0.05, jobs=JOBS, machines=400, pinned=100))):
            json_file.write(f"{',' if number else '['}\n{json.dumps(ad, indent=2)}\n")
            long_file.write(long_form([ad]))
        json_file.write("]\n")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        command, as_json, as_long = (Path(scratch, name) for name in ("corepin", "json", "long"))
        command.write_bytes(programs.command(system_python()))
        write(as_json, as_long)
        floor, megabytes = cost("-c", f"import json; json.load(open({str(as_json)!r}))")
        print(f"json.load: {floor:.1f} s, {megabytes:.0f} MB")
        for name, file in (("jobs", as_json), ("jobs", as_long), ("compare", as_json)):
            seconds, megabytes = cost(command, name, file)
            print(f"{name} on -{file.name}: {seconds:.1f} s, {seconds / floor:.1f} times json.load, {megabytes:.0f} MB")
