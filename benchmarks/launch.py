"""What the wrapper adds to a job's start, beside a bare Python and beside `taskset`."""

import os
import re
import statistics
import tempfile
import time
from collections import defaultdict

from lab.mock_node import MockNode, install
from plugins.module_utils.rollout.machine import system_python

SILENT = (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)
ROUNDS = 300
JOB = "/bin/true"
BARE = "#!{python} -IS\nimport {module}, sys\n{module}.execv(sys.argv[1], sys.argv[1:])\n"
# About the size of real ones.
FILLER = "".join(f'Attribute{number} = "some value"\n' for number in range(180))


def timed(command: list[str], environment: dict[str, str]) -> float:
    began = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, environment, file_actions=[SILENT]), 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - began


def main() -> None:
    python = system_python()
    with tempfile.TemporaryDirectory() as directory, MockNode(directory, python=python) as node:
        environment = {"PATH": "/usr/bin"}
        commands = {
            "taskset from a shell": '#!/bin/sh\nexec taskset -c 0 "$@"\n',
            "bare python3 -IS": BARE.format(python=python, module="os"),
            "the same, without importing os": BARE.format(python=python, module="posix"),
        }
        programs = {name: install(node.directory / str(n), text) for n, (name, text) in enumerate(commands.items())}
        programs["corepin-wrapper"] = node.wrapper
        times: dict[str, list[float]] = defaultdict(list)
        for _ in range(ROUNDS):
            starter = node.starter(machine_ad=FILLER, job_ad=FILLER).listen()  # so that every claim is a new one
            for name, program in programs.items():
                times[name].append(starter.call(timed, [program, JOB], environment))
            starter.end()
        if len(set(re.findall(r"job (\S+) .* by mask", node.log))) != ROUNDS:
            raise RuntimeError(f"not every launch was pinned:\n{node.log}")
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    for name, median in medians.items():
        print(f"{name:32}{1000 * median:6.2f} ms  {median / medians['bare python3 -IS']:5.2f} x")
