"""Runs a measurement in rounds.

In each round, every workload runs once under every way to pin. The order is random, so that drift favours no way.

A way is one method of pinning, or none; ways.py lists them.
"""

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
from .others import Busy, OtherProcesses
from .settings import Settings
from .ways import Masks

MIN_ROUNDS = 3
AIMED_ROUNDS = 20  # A measurement has about this many rounds if the command is short enough.
IDLE_SECONDS = 0.5
# These variables are HTCondor's default for STARTER_NUM_THREADS_ENV_VARS.
THREAD_VARIABLES = (
    *("CUBACORES", "GOMAXPROCS", "JULIA_NUM_THREADS", "MKL_NUM_THREADS", "NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS"),
    *("OMP_THREAD_LIMIT", "OPENBLAS_NUM_THREADS", "PYTHON_CPU_COUNT", "ROOT_MAX_THREADS"),
    *("TF_LOOP_PARALLEL_ITERATIONS", "TF_NUM_THREADS"),
)

Round = dict[str, dict[str, float]]
"""A round has the runs per second of each workload under each way to pin."""


class TimeIsUp(Exception):
    """Ends a measurement whose time has run out."""


class Measurement:
    """Measures how much work each way to pin gets done, on the CPUs of this process's affinity mask.

    Ways that give the same masks are measured only once.
    """

    def __init__(self, settings: Settings, topology: Topology, tick: Callable[[Measurement], None]) -> None:
        """Prepares the measurement. While it runs, it calls `tick` several times a second."""
        self.settings, self.topology, self._tick = settings, topology, tick
        empty = CpuAllocator(topology, os.sched_getaffinity(0), whole_cores=settings.whole_cores)
        self.slot_cpus = empty.capacity
        self.size, self.copies = settings.size_and_copies(empty.capacity)
        self.masks = ways.masks(empty, self.size, self.copies)
        self.rounds: list[Round] = []
        self.discarded: list[str] = []  # what disturbed each discarded round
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
        """Watches the machine for a moment, and raises `Busy` if anything else is running."""
        others = OtherProcesses(self.slot_cpus)
        time.sleep(IDLE_SECONDS)
        others.check_for_jobs()
        others.check_for_load()

    def run(self) -> None:
        """Runs rounds until the time is up, and discards each round that other work has disturbed.

        Raises `Busy` if the machine is not idle at the start. Raises `ValueError` if fewer than `MIN_ROUNDS` rounds
        were completed undisturbed.
        """
        self.require_idle()
        round_seconds = 0.0
        with self._runner.supervising(), suppress(TimeIsUp):
            while self.seconds_left > round_seconds:
                try:
                    round_seconds = self._run_round() if round_seconds else self._warm_up()
                except Busy as busy:
                    self.discarded.append(busy.cause)
                    self._wait_until_idle()
        if len(self.rounds) < MIN_ROUNDS:
            if self.discarded:
                raise Busy(f"{self.discarded[-1]}, and fewer than {MIN_ROUNDS} rounds ran undisturbed")
            raise self._too_few_rounds_error(round_seconds)

    def _warm_up(self) -> float:
        """Runs each workload once to fill the file caches, and returns an estimate of a round's seconds.

        Raises `ValueError` if `MIN_ROUNDS` rounds would not fit into the time left, unless other work has caused a
        delay.
        """
        start, others, unpinned = time.monotonic(), OtherProcesses(self.slot_cpus), self.masks[ways.UNPINNED]
        for command in self._commands.values():
            self._measure_rate(command, unpinned, 0, others)
        round_seconds = (time.monotonic() - start) * len(self._turns) / len(self._commands)
        if MIN_ROUNDS * round_seconds > self.seconds_left and not self.discarded:
            raise self._too_few_rounds_error(round_seconds)
        return round_seconds

    def _run_round(self) -> float:
        """Runs one round, adds it to `rounds`, and returns how many seconds it took.

        Raises `Busy`, and adds nothing, if other work has disturbed the round.
        """
        start, others = time.monotonic(), OtherProcesses(self.slot_cpus)
        seconds = self.settings.seconds / AIMED_ROUNDS / len(self._turns)
        rates = {
            (name, masks): self._measure_rate(self._commands[name], masks, seconds, others)
            for name, masks in random.sample(self._turns, len(self._turns))
        }
        others.check_for_load()
        self.rounds.append(
            {name: {way: rates[name, each] for way, each in self.masks.items()} for name in self._commands}
        )
        return time.monotonic() - start

    def _measure_rate(self, command: Sequence[str], masks: Masks, seconds: float, others: OtherProcesses) -> float:
        """Runs a copy of the command under each mask for at least `seconds`, and returns the runs per second."""

        def poll() -> None:
            others.check_for_jobs()
            self._check_time()

        poll()
        lanes = [Lane(mask, self._variables(mask)) for mask in masks]
        return self._runner.runs_per_second(command, lanes, seconds, poll)

    def _variables(self, mask: Cpus) -> dict[str, str]:
        """Returns the environment variables that HTCondor and the wrapper would give a job with this mask.

        A command that uses the wrapper's variables gets them under every way to pin.
        """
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
        """Reports progress, and raises `TimeIsUp` if no time is left."""
        self._tick(self)
        if self.seconds_left <= 0:
            raise TimeIsUp

    def _too_few_rounds_error(self, round_seconds: float) -> ValueError:
        """Returns the error that explains why too few rounds were completed: every run failed, or time was short."""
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
    """Returns the command line of each built-in workload, keyed by its name. They are in workloads.py."""
    return {name: [sys.executable, "-IS", "-c", inspect.getsource(workloads), name] for name in workloads.WORKLOADS}
