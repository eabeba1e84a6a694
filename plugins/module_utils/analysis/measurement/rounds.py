"""Measures in rounds. In each, every workload runs once in every way, in random order, so that drift favours none."""

from __future__ import annotations

import inspect
import os
import random
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import product
from math import ceil

from ... import cpulist
from ...placement.allocator import CpuAllocator
from ...placement.request import Request
from ...placement.threads import thread_count
from ...topology.model import Cpus, Topology
from . import ways, workloads
from .copies import Lane, Runner
from .others import Busy, Others
from .settings import Settings
from .ways import Masks

MIN_ROUNDS = 3
AIMED_ROUNDS = 20  # where the command is short enough
IDLE_SECONDS = 0.5
# HTCondor's default for STARTER_NUM_THREADS_ENV_VARS.
THREAD_VARIABLES = (
    *("CUBACORES", "GOMAXPROCS", "JULIA_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS"),
    *("OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "PYTHON_CPU_COUNT", "ROOT_MAX_THREADS"),
    *("TF_LOOP_PARALLEL_ITERATIONS", "TF_NUM_THREADS"),
)

Round = dict[str, dict[str, float]]
"""Runs per second, by workload and way."""


class TimeIsUp(Exception):
    pass


class Measurement:
    """It uses the CPUs of our own mask. Ways that give the same masks are one case, and are measured once."""

    def __init__(self, settings: Settings, topology: Topology, tick: Callable[[Measurement], None]) -> None:
        """`tick` is called several times a second while it runs."""
        self.settings, self.topology, self._tick = settings, topology, tick
        empty = CpuAllocator(topology, os.sched_getaffinity(0), whole_cores=settings.whole_cores)
        self.slot_cpus = empty.capacity
        self.size, self.copies = settings.size_and_copies(empty.capacity)
        self.masks = ways.masks(empty, self.size, self.copies)
        self.rounds: list[Round] = []
        self.discarded: list[str] = []  # the reason, for each such round
        self._commands = {"command": settings.command} if settings.command else own_workloads()
        self._turns = list(product(self._commands, dict.fromkeys(self.masks.values())))
        self._threads = thread_count(empty, Request(self.size))
        self._runner = Runner()
        self._end = time.monotonic() + settings.seconds

    @property
    def seconds_left(self) -> float:
        return self._end - time.monotonic()

    @property
    def failed_runs(self) -> int:
        return len(self._runner.failures)

    def require_idle(self) -> None:
        others = Others(self.slot_cpus)
        time.sleep(IDLE_SECONDS)
        others.check_for_jobs()
        others.check_for_load()

    def run(self) -> None:
        self.require_idle()
        round_seconds = 0.0
        with self._runner.in_charge(), suppress(TimeIsUp):
            while self.seconds_left > round_seconds:
                try:
                    round_seconds = self._round() if round_seconds else self._warm_up()
                except Busy as busy:
                    self.discarded.append(busy.cause)
                    self._wait_until_idle()
        if len(self.rounds) < MIN_ROUNDS:
            if self.discarded:
                raise Busy(f"{self.discarded[-1]}, and fewer than {MIN_ROUNDS} rounds ran undisturbed")
            raise self._too_short(round_seconds)

    def _warm_up(self) -> float:
        """Fills the caches of files, and tells how long a round will be."""
        start, others, unpinned = time.monotonic(), Others(self.slot_cpus), self.masks[ways.UNPINNED]
        for command in self._commands.values():
            self._rate(command, unpinned, 0, others)
        round_seconds = (time.monotonic() - start) * len(self._turns) / len(self._commands)
        if MIN_ROUNDS * round_seconds > self.seconds_left and not self.discarded:
            raise self._too_short(round_seconds)
        return round_seconds

    def _round(self) -> float:
        start, others = time.monotonic(), Others(self.slot_cpus)
        seconds = self.settings.seconds / AIMED_ROUNDS / len(self._turns)
        rates = {
            (name, masks): self._rate(self._commands[name], masks, seconds, others)
            for name, masks in random.sample(self._turns, len(self._turns))
        }
        others.check_for_load()
        self.rounds.append(
            {name: {way: rates[name, each] for way, each in self.masks.items()} for name in self._commands}
        )
        return time.monotonic() - start

    def _rate(self, command: Sequence[str], masks: Masks, seconds: float, others: Others) -> float:
        def look() -> None:
            others.check_for_jobs()
            self._check_time()

        look()
        lanes = [Lane(mask, self._variables(mask)) for mask in masks]
        return self._runner.runs_per_second(command, lanes, seconds, look)

    def _variables(self, mask: Cpus) -> dict[str, str]:
        """A command that uses the wrapper's variables gets them in every way."""
        return {
            **dict.fromkeys(THREAD_VARIABLES, str(self.size)),
            "COREPIN_CPUS": cpulist.render(mask),
            "COREPIN_NUMA_NODES": cpulist.render(self.topology.nodes_of(mask)),
            "COREPIN_THREADS": str(self._threads),
        }

    def _wait_until_idle(self) -> None:
        while True:
            self._check_time()
            with suppress(Busy):
                self.require_idle()
                return

    def _check_time(self) -> None:
        self._tick(self)
        if self.seconds_left <= 0:
            raise TimeIsUp

    def _too_short(self, round_seconds: float) -> ValueError:
        if self._runner.failures and not self._runner.runs:
            return ValueError(self._runner.failures[-1])
        if not round_seconds:
            return ValueError(
                f"no run ended within {self.settings.seconds:g} s; allow more seconds, or give it less work"
            )
        enough = ceil(round_seconds * (AIMED_ROUNDS // 2 + 1) + IDLE_SECONDS)
        return ValueError(
            f"a round takes about {round_seconds:.1f} s, so {self.settings.seconds:g} s are too few for {MIN_ROUNDS}; "
            f"allow {enough} seconds for ten rounds, or give the command less work"
        )


def own_workloads() -> dict[str, Sequence[str]]:
    return {name: [sys.executable, "-IS", "-c", inspect.getsource(workloads), name] for name in workloads.WORKLOADS}
