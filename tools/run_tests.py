"""Runs the targets behind `make test` and `make test-all`, several at a time, and ends with a summary."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# Each stage begins when the one before it has ended, and lists its longest targets first. A stage has one guest or labs
# of containers, and never both: a virtual machine with two CPUs has gone down under both.
CORE = [
    [
        "test-numa_guest",
        "unit",
        "integration",
        "node-programs",
        "ruff",
        "mypy",
        "ansible-lint",
        "docs-lint",
        "monitoring",
    ],
    ["test-default", "test-rollout", "test-job_start"],
]
# These run the tests that have the mark `test_all`.
MARKED = [
    ["test-numa_guest", "unit", "integration", "node-programs"],
    ["test-default", "test-rollout", "test-job_start"],
]
# These run whole, in the stages of MARKED or after them. Each has the reason why `make test` leaves it out.
ONLY_IN_ALL = [
    {
        "unit-node": "the unit tests again, on Python 3.9",
        "oldest-ansible": "the plugins' tests on ansible-core 2.16",
    },
    {
        "test-four_sockets": "slots on made-up large machines",
        "test-line": "a line of four nodes that wait for their restarts",
        "test-no_htcondor": "a system without HTCondor",
    },
    {"test-cgroup_v1": "a second guest, with cgroup v1"},
]


class Target(NamedTuple):
    name: str
    tests: str  # "core", "rest" or "all", as conftest.py reads it


class Outcome(NamedTuple):
    target: Target
    has_passed: bool
    seconds: float


def stages(runs_all: bool) -> list[list[Target]]:
    core = [[Target(name, "core") for name in stage] for stage in CORE]
    rest = [
        [*(Target(name, "rest") for name in marked), *(Target(name, "all") for name in whole)]
        for marked, whole in zip([*MARKED, []], ONLY_IN_ALL)
    ]
    return core + rest if runs_all else core


def width(stage: Sequence[Target]) -> int:
    """Returns how many targets run at once. Labs of containers mostly wait, so two CPUs can serve three of them."""
    return 3 if all(target.name.startswith("test-") for target in stage) else 2


def run(target: Target, results: str) -> Outcome:
    began = time.monotonic()
    done = subprocess.run(
        ["make", "--assume-old=system", "--assume-old=micromamba", target.name],
        env={**os.environ, "TESTS": target.tests, "TEST_RESULTS": results},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    print(f"==== {target.name}\n{done.stdout}", flush=True)
    return Outcome(target, not done.returncode, time.monotonic() - began)


def left_out(results: str) -> list[str]:
    counts: Counter[str] = Counter()
    for line in Path(results).read_text().splitlines():
        count, reason = line.split("\t")
        counts[reason] += int(count)
    whole = [f"{name}: {reason}" for stage in ONLY_IN_ALL for name, reason in stage.items()]
    return [*(f"{count} tests: {reason}" for reason, count in counts.most_common()), *whole]


def print_summary(outcomes: Sequence[Outcome], omissions: Sequence[str], seconds: float) -> None:
    for target, has_passed, taken in outcomes:
        part = " (its slower tests)" if target.tests == "rest" else ""
        print(f"{'passed' if has_passed else 'FAILED'}  {_clock(taken):>6}  {target.name}{part}")
    if omissions:
        print("Left out to save time, and run by `make test-all`:", *omissions, sep="\n  ")
    if without := os.environ.get("NO_MICROMAMBA"):
        print(f"Left out for lack of micromamba: {without}.")
    elif not omissions:
        print("Nothing was left out.")
    failed = sum(not outcome.has_passed for outcome in outcomes)
    print(f"{len(outcomes) - failed} targets passed and {failed} failed, in {_clock(seconds)}.")


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def main() -> int:
    runs_all, began, outcomes = sys.argv[1:] == ["--all"], time.monotonic(), []
    with tempfile.NamedTemporaryFile() as results:
        for stage in stages(runs_all):
            with ThreadPoolExecutor(width(stage)) as threads:
                outcomes += threads.map(lambda target: run(target, results.name), stage)
        print_summary(outcomes, [] if runs_all else left_out(results.name), time.monotonic() - began)
    return 0 if all(outcome.has_passed for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
