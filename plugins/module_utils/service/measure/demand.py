"""How much CPU time a job wants: what it used, plus what its threads spent waiting for a CPU. Counted in CPUs."""

from __future__ import annotations

from math import log2, sqrt

from ... import kernel
from ...condor import processes
from ..claims.claim import Phase, Tally

ASLEEP = 0.002  # a job that uses less is not waiting either
MAX_THREADS = 64  # that are read of one job at one look
TELLING_PART = 0.1  # of a job's CPU time; threads that ran for less do not speak for the job
NEARLY_WHOLE = 0.12
RISE_LOOKS = 2  # before a job is believed to want more than its own CPUs
FALL_LOOKS, MAX_FALL_LOOKS = 3, 12
LEVELS_PER_DOUBLING = 4  # of demand, into which a job's time is sorted
BRIEF = 0.05  # of a job's CPU time; a burst that holds less is not a phase


class Meter:
    """The kernel counts a job's use as a whole, but its waiting only for each thread.

    So some of the threads are read, and tell how long the job waits for each second that it runs.
    """

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.reading: float | None = None
        self.used = 0.0
        self.unsettled = 0  # looks for which its threads are read first, since its use has changed
        self.is_suspended = False
        self.suspended_seconds = 0.0  # since its threads were last read
        self._last = tally.at, tally.used_seconds
        self._wanted_then = 0.0  # when its threads were last read
        self._wait_ratio = 0.0  # the seconds that they had waited for each that they ran, or 0 if they did not tell
        self._counters: dict[int, tuple[int, int]] = {}  # nanoseconds run and waited, of the threads read then
        self._active: list[int] = []
        self._newest = 0  # of its threads then
        self._turn = 0

    def start_over(self, seconds: float, now: float) -> None:
        """Goes on from this reading of the job's CPU time, after the job has restarted from a checkpoint."""
        tally = self.tally
        tally.lost_seconds += max(now - tally.at - self.suspended_seconds, 0)
        tally.used_correction += tally.used_seconds - seconds
        self._last = now, seconds
        self._advance()

    def read_use(self, seconds: float, now: float) -> None:
        if now > self._last[0]:
            before, self.used = self.used, max(seconds - self._last[1], 0) / (now - self._last[0])
            has_changed = abs(self.used - before) > min(margin(before), ASLEEP + before / 2)
            self.unsettled = 2 if has_changed else max(self.unsettled - 1, 0)
            if self.used < ASLEEP:
                self._wanted_then = 0
            self.reading = max(self.used, self._wanted_then)
        self._last = now, seconds

    def read_threads(self, threads: list[int]) -> int:
        """Follows `read_use`. Returns the number of files that it has read."""
        (now, seconds), tally = self._last, self.tally
        if tally.used_seconds and not seconds:  # The job has exited, and its starter may be sending a checkpoint.
            return 0
        counters = {thread: _counters_of(thread) for thread in self._sample(threads)}
        self._active = [thread for thread, its in counters.items() if its != self._counters.get(thread)]
        runnable = list(filter(processes.is_runnable, self._active))
        ran = waited = 0
        for thread, its in counters.items():
            if before := self._counters.get(thread, (0, 0) if thread > self._newest else None):
                ran, waited = ran + max(its[0] - before[0], 0), waited + max(its[1] - before[1], 0)
        if now > tally.at:
            used = max(seconds - tally.used_seconds, 0)
            rate = used / (now - tally.at)
            # Threads that live for moments are gone before they are read again. They can only be counted.
            is_telling = ran and ran / 1e9 >= TELLING_PART * used
            if is_telling:
                self._wait_ratio = waited / ran
                self._wanted_then = rate * (1 + self._wait_ratio)
            else:
                # Threads that have exited took their counters along, and are taken to have waited as they did before.
                self._wanted_then = max(rate * (1 + self._wait_ratio), len(runnable) if rate >= ASLEEP else 0)
                self._wait_ratio = 0
            self.reading = max(self.used, self._wanted_then)
            tally.wanted_seconds += self._wanted_then * (now - tally.at)
            if not self.suspended_seconds:
                _add_phase(tally, now - tally.at, rate, self._wanted_then)
        estimate = min(round(self._wanted_then), len(threads)) if len(threads) > len(counters) else 0
        self._advance()
        tally.peak_threads = max(tally.peak_threads, len(runnable), estimate)
        reads = len(counters) + len(self._active)
        self._active = [thread for thread in self._active if thread in self._counters or thread in runnable]
        self._counters, self._newest = counters, max(threads, default=0)
        return reads

    def _advance(self) -> None:
        """Brings the tally up to the last reading."""
        (now, seconds), tally = self._last, self.tally
        tally.suspended_seconds += min(self.suspended_seconds, now - tally.at)
        tally.at, tally.used_seconds, self.suspended_seconds = now, seconds, 0

    def _sample(self, threads: list[int]) -> list[int]:
        """Chooses the threads to read: those that ran last time, and some of the others in turn, newest first."""
        if len(threads) <= MAX_THREADS:
            return threads
        active = list(set(self._active).intersection(threads))[: MAX_THREADS * 3 // 4]
        others = sorted(set(threads).difference(active), reverse=True)
        start = 0 if max(threads) > self._newest else self._turn % len(others)
        self._turn += MAX_THREADS - len(active)
        return active + (others[start:] + others)[: MAX_THREADS - len(active)]


class Steady:
    """A figure that follows the readings, but not their noise. It rises sooner than it falls."""

    def __init__(self) -> None:
        self.value: float | None = None
        self._high: list[float] = []  # the latest readings, while they are well above the value
        self._low: list[float] = []
        self._patience = FALL_LOOKS
        self._looks_since_fall = MAX_FALL_LOOKS

    def follow(self, reading: float, own_cpus: float) -> None:
        # A busy thread reads a little more or less than 1.
        is_whole = abs(reading - round(reading)) <= NEARLY_WHOLE and reading > 0.5
        reading = round(reading) if is_whole else reading
        value = min(reading, own_cpus) if self.value is None else self.value
        self._looks_since_fall += 1
        self._high = [*self._high, reading] if reading > value + margin(value) * (not is_whole) else []
        self._low = [*self._low, reading] if reading < value - margin(value) else []
        if self._high:
            value = max(value, min(reading, own_cpus))  # an owner gets its CPUs back at once
        if len(self._high) >= RISE_LOOKS:
            # Waiting ends with a loan, and may begin again without one. Such a job gets to keep it longer.
            is_rebound = self._looks_since_fall <= RISE_LOOKS + 1
            self._patience = min(2 * self._patience, MAX_FALL_LOOKS) if is_rebound else FALL_LOOKS
            value, self._high = max(value, min(self._high)), []
        if len(self._low) >= self._patience:
            value, self._low, self._looks_since_fall = max(self._low[1:]), [], 0
        self.value = value


def busiest_phase(tally: Tally) -> Phase | None:
    """Returns the phase in which the job wanted the most CPUs, apart from brief bursts.

    Phases are measured by their CPU time, which does not change with the number of CPUs that the job has.
    """
    to_skip = BRIEF * sum(phase.used_seconds for phase in tally.phases.values())
    for _, phase in sorted(tally.phases.items(), reverse=True):
        to_skip -= phase.used_seconds
        if to_skip <= 0:
            return phase
    return None


def _add_phase(tally: Tally, seconds: float, used: float, wanted: float) -> None:
    level = round(LEVELS_PER_DOUBLING * log2(1 + wanted))
    before = tally.phases.get(level, Phase())
    tally.phases[level] = Phase(
        before.seconds + seconds, before.used_seconds + used * seconds, before.wanted_seconds + wanted * seconds
    )


def margin(cpus: float) -> float:
    """A smaller change is taken for noise."""
    return 0.05 + 0.15 * sqrt(cpus)


def _counters_of(thread: int) -> tuple[int, int]:
    ran, waited, *_ = *kernel.read(f"/proc/{thread}/task/{thread}/schedstat").split(), "0", "0"
    return int(ran), int(waited)
