"""How often `corepin measure` claims a difference on this machine, which must be idle and have two CPUs or more."""

import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from plugins.module_utils.rollout.machine import system_python
from plugins.plugin_utils import programs

RUNS = 20
SECONDS = 10
WORK = "import os; sum(range(int(5e6 * ({} if len(os.sched_getaffinity(0)) == 1 else 1))))"
COMMANDS = {
    "Its own two workloads": ["--seconds", str(2 * SECONDS)],
    "The same work under every mask": ["--", system_python(), "-IS", "-c", WORK.format(1)],
    "A tenth more work on one CPU": ["--", system_python(), "-IS", "-c", WORK.format(1.1)],
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program = Path(scratch, "corepin")
        program.write_bytes(programs.command(system_python()))
        measure = [system_python(), program, "measure", "--json", "--cpus", "1", "--seconds", str(SECONDS)]
        for name, arguments in COMMANDS.items():
            runs = (subprocess.run([*measure, *arguments], capture_output=True, text=True) for _ in range(RUNS))
            said = Counter(
                run.stderr.splitlines()[-1] if run.returncode else json.loads(run.stdout)["verdict"] for run in runs
            )
            print(f"{name}: {dict(said)}", flush=True)
