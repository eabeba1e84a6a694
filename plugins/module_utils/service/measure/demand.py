"""Measures a job's demand in CPUs: the CPU time that it used, plus the time that its threads waited for a CPU.

A job's tally holds the sums over its whole run, and a phase is the part of them at one level of demand. claims/claim.py
defines both. A loan is the idle CPUs that a job borrows beside its own.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import log2, sqrt
from typing import NamedTuple

from ... import kernel
from ...condor import processes
from ..claims.claim import Phase, Tally

ASLEEP = 0.002  # A job that uses fewer CPUs than this is not waiting either.
MAX_THREADS = 64  # At most this many threads of a job are read in one poll.
MIN_SAMPLED_SHARE = 0.1  # Threads that ran for a smaller share of a job's CPU time do not represent the job.
NEARLY_WHOLE = 0.12  # A reading this close to a whole number is rounded to it.
RISE_POLLS = 2  # A job must want more than its own CPUs for this many polls before that is believed.
FALL_POLLS, MAX_FALL_POLLS = 3, 12  # A lower demand must last for a number of polls in this range.
LEVELS_PER_DOUBLING = 4  # A job's time is sorted into this many phases for each doubling of its demand.
BRIEF = 0.05  # A burst with a smaller share of a job's CPU time is not a phase.


class ThreadTimes(NamedTuple):
    """ThreadTimes are the nanoseconds for which a thread has run, and for which it has waited for a CPU."""

    ran_ns: int = 0
    waited_ns: int = 0


class Meter:
    """A Meter measures the demand of one job, and adds it to the job's tally.

    The kernel counts a job's use as a whole, but its waiting only for each thread. So the meter reads a sample of the
    threads, which shows how long the job waits for each second that it runs.
    """

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.reading: float | None = None  # the latest demand, in CPUs
        self.used = 0.0  # the latest use, in CPUs
        self.unsettled = 0  # After the job's use has changed, its threads are read first for this many polls.
        self.is_suspended = False
        self.suspended_seconds = 0.0  # the time suspended since the threads were last read
        self._last = tally.at, tally.used_seconds  # the time of the latest reading, and the CPU time at that moment
        self._last_wanted = 0.0  # the demand when the threads were last read
        self._wait_ratio = 0.0  # seconds waited per second run, or 0 if the sample was too small
        self._counters: dict[int, ThreadTimes] = {}  # by thread id
        self._active: list[int] = []  # the threads that ran or waited at the last reading
        self._newest = 0  # the highest thread id at the last reading
        self._turn = 0  # The next sample of the inactive threads begins at this offset.

    def resume(self, seconds: float, now: float) -> None:
        """Corrects the tally after the job has got a new first process, which may have reset the kernel's counters.

        `seconds` is the CPU time that the kernel shows for the job at `now`. The time since the tally's last update is
        left out of the job's averages.
        """
        tally = self.tally
        tally.lost_seconds += max(now - tally.at - self.suspended_seconds, 0)
        tally.used_correction += tally.used_seconds - seconds
        self._last = now, seconds
        self._update_tally()

    def read_use(self, seconds: float, now: float) -> None:
        """Updates `used` and `reading` from `seconds`, which is the job's total CPU time at `now`.

        It also sets `unsettled` if the use has changed by more than noise, and otherwise counts that down.
        """
        if now > self._last[0]:
            before, self.used = self.used, max(seconds - self._last[1], 0) / (now - self._last[0])
            has_changed = abs(self.used - before) > min(noise_margin(before), ASLEEP + before / 2)
            self.unsettled = 2 if has_changed else max(self.unsettled - 1, 0)
            if self.used < ASLEEP:
                self._last_wanted = 0
            self.reading = max(self.used, self._last_wanted)
        self._last = now, seconds

    def read_threads(self, threads: list[int]) -> int:
        """Measures how long the job's threads waited, updates the tally, and returns the number of files read.

        `read_use` must be called first.
        """
        (now, seconds), tally = self._last, self.tally
        counters = {thread: _counters_of(thread) for thread in self._threads_to_read(threads)}
        self._active = [thread for thread, current in counters.items() if current != self._counters.get(thread)]
        runnable = list(filter(processes.is_runnable, self._active))
        if now > tally.at:
            used_seconds = max(seconds - tally.used_seconds, 0)
            used_cpus = used_seconds / (now - tally.at)
            self._update_demand(self._growth_of(counters), used_seconds, used_cpus, len(runnable))
            tally.wanted_seconds += self._last_wanted * (now - tally.at)
            if not self.suspended_seconds:
                _add_phase(tally, now - tally.at, used_cpus, self._last_wanted)
        # Where only a sample of the threads was read, the demand tells how many of them are runnable.
        estimate = min(round(self._last_wanted), len(threads)) if len(threads) > len(counters) else 0
        self._update_tally()
        tally.peak_threads = max(tally.peak_threads, len(runnable), estimate)
        reads = len(counters) + len(self._active)
        self._active = [thread for thread in self._active if thread in self._counters or thread in runnable]
        self._counters, self._newest = counters, max(threads, default=0)
        return reads

    def _growth_of(self, counters: Mapping[int, ThreadTimes]) -> ThreadTimes:
        """Returns how long these threads have run and waited, in sum, since they were last read.

        A new thread counts from its start. An older one that the last sample left out does not count.
        """
        ran = waited = 0
        for thread, current in counters.items():
            if before := self._counters.get(thread, ThreadTimes() if thread > self._newest else None):
                ran += max(current.ran_ns - before.ran_ns, 0)
                waited += max(current.waited_ns - before.waited_ns, 0)
        return ThreadTimes(ran, waited)

    def _update_demand(self, sampled: ThreadTimes, used_seconds: float, used_cpus: float, runnable: int) -> None:
        """Sets `reading` to the job's use, plus its waiting at the ratio that the `sampled` threads show.

        Threads that live for moments are gone before they are read again, and take their counters along. If such
        threads did most of the work, the job is taken to wait as it did before, and to want its `runnable` threads at
        least.
        """
        if sampled.ran_ns and sampled.ran_ns / 1e9 >= MIN_SAMPLED_SHARE * used_seconds:
            self._wait_ratio = sampled.waited_ns / sampled.ran_ns
            self._last_wanted = used_cpus * (1 + self._wait_ratio)
        else:
            self._last_wanted = max(used_cpus * (1 + self._wait_ratio), runnable if used_cpus >= ASLEEP else 0)
            self._wait_ratio = 0
        self.reading = max(self.used, self._last_wanted)

    def _update_tally(self) -> None:
        """Brings the tally up to the last reading."""
        (now, seconds), tally = self._last, self.tally
        tally.suspended_seconds += min(self.suspended_seconds, now - tally.at)
        tally.at, tally.used_seconds, self.suspended_seconds = now, seconds, 0

    def _threads_to_read(self, threads: list[int]) -> list[int]:
        """Returns the threads to read, which are all of them unless there are more than MAX_THREADS.

        The sample then has threads that ran last time, and is filled up with the others in turn, newest first.
        """
        if len(threads) <= MAX_THREADS:
            return threads
        active = list(set(self._active).intersection(threads))[: MAX_THREADS * 3 // 4]
        others = sorted(set(threads).difference(active), reverse=True)
        start = 0 if max(threads) > self._newest else self._turn % len(others)
        self._turn += MAX_THREADS - len(active)
        return active + (others[start:] + others)[: MAX_THREADS - len(active)]


class SmoothedDemand:
    """A SmoothedDemand follows the readings of a job's demand, but not their noise.

    It rises at once as far as the job's own CPUs, and beyond them after RISE_POLLS high readings. It falls after
    FALL_POLLS low readings, or after more if the last fall was soon followed by a rise.
    """

    def __init__(self) -> None:
        self.value: float | None = None
        self._high: list[float] = []  # the latest readings, while they are well above the value
        self._low: list[float] = []
        self._polls_to_fall = FALL_POLLS
        self._polls_since_fall = MAX_FALL_POLLS

    def update(self, reading: float, own_cpus: float) -> None:
        """Updates `value` with the reading of one poll. `own_cpus` is what the job has without a loan."""
        # The reading for one busy thread is a little more or less than 1.
        is_whole = abs(reading - round(reading)) <= NEARLY_WHOLE and reading > 0.5
        reading = round(reading) if is_whole else reading
        value = min(reading, own_cpus) if self.value is None else self.value
        self._polls_since_fall += 1
        noise = 0 if is_whole else noise_margin(value)
        self._high = [*self._high, reading] if reading > value + noise else []
        self._low = [*self._low, reading] if reading < value - noise_margin(value) else []
        if self._high:
            value = max(value, min(reading, own_cpus))  # An owner gets its CPUs back at once.
        if len(self._high) >= RISE_POLLS:
            # Waiting ends with a loan, and may begin again without one. Such a job keeps its next loan longer.
            is_rebound = self._polls_since_fall <= RISE_POLLS + 1
            self._polls_to_fall = min(2 * self._polls_to_fall, MAX_FALL_POLLS) if is_rebound else FALL_POLLS
            value, self._high = max(value, min(self._high)), []
        if len(self._low) >= self._polls_to_fall:
            value, self._low, self._polls_since_fall = max(self._low[1:]), [], 0
        self.value = value


def busiest_phase(tally: Tally) -> Phase | None:
    """Returns the phase in which the job wanted the most CPUs, apart from brief bursts.

    The phases of highest demand are skipped while together they have less than BRIEF of the job's CPU time. CPU time is
    the measure, since it does not change with the number of CPUs that the job has. Returns None without phases.
    """
    to_skip = BRIEF * sum(phase.used_seconds for phase in tally.phases.values())
    for _, phase in sorted(tally.phases.items(), reverse=True):
        to_skip -= phase.used_seconds
        if to_skip <= 0:
            return phase
    return None


def _add_phase(tally: Tally, seconds: float, used: float, wanted: float) -> None:
    """Adds an interval to the tally's phase for a demand of `wanted`.

    The interval lasted `seconds`, in which the job used `used` CPUs and wanted `wanted` CPUs on average.
    """
    level = round(LEVELS_PER_DOUBLING * log2(1 + wanted))
    before = tally.phases.get(level, Phase())
    tally.phases[level] = Phase(
        before.seconds + seconds, before.used_seconds + used * seconds, before.wanted_seconds + wanted * seconds
    )


def noise_margin(cpus: float) -> float:
    """Returns the smallest change from this many CPUs that does not count as noise."""
    return 0.05 + 0.15 * sqrt(cpus)


def _counters_of(thread: int) -> ThreadTimes:
    """Returns the kernel's counters for a thread, or zeros if it has exited."""
    ran, waited, *_ = *kernel.read(f"/proc/{thread}/task/{thread}/schedstat").split(), "0", "0"
    return ThreadTimes(int(ran), int(waited))
