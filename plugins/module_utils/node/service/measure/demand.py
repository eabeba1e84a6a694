"""How much CPU time a job wants: what it used, plus what its threads spent waiting for a CPU. Counted in CPUs."""

from __future__ import annotations

from math import sqrt

from .... import kernel
from ..claims.claim import Claim
from ..enforce import find_cgroup

ASLEEP = 0.02  # a job that uses less is not waiting either
MAX_THREADS = 256  # that are read of one job
NEARLY_WHOLE = 0.12
RISE_LOOKS = 2  # before a job is believed to want more than its own CPUs
FALL_LOOKS, MAX_FALL_LOOKS = 3, 12


class Meter:
    """Reads the kernel's accounts. Waiting is kept for each thread, which is too dear to read every time."""

    def __init__(self) -> None:
        self.reading: float | None = None
        self.threads_read_at = 0.0
        self._used = 0.0
        self._unsettled = 0  # looks for which its threads are read first, since its use has changed
        self._last: tuple[float, float] | None = None  # the time, and the CPU seconds used by then
        self._waited: dict[int, int] | None = None  # nanoseconds by thread, at `threads_read_at`
        self._seconds_then = self._wanted_then = 0.0

    @property
    def needs_threads_read(self) -> bool:
        return self._waited is None or self._used >= ASLEEP

    @property
    def is_settled(self) -> bool:
        return self._waited is not None and not self._unsettled

    def read_use(self, claim: Claim, now: float) -> None:
        seconds = sum(own.cpu_seconds for own in find_cgroup.of_claim(claim))
        if self._last:
            before, self._used = self._used, max(seconds - self._last[1], 0) / (now - self._last[0])
            self._unsettled = 2 if abs(self._used - before) > margin(before) else max(self._unsettled - 1, 0)
            if not self.needs_threads_read:
                self.threads_read_at, self._seconds_then, self._wanted_then = now, seconds, 0
            self.reading = max(self._used, self._wanted_then)
        self._last = now, seconds

    def read_threads(self, threads: list[int]) -> None:
        """Follows `read_use`."""
        waited = {thread: _nanoseconds_waited(thread) for thread in threads}
        now, seconds = self._last or (0, 0)
        if self._waited is not None and now > self.threads_read_at:
            waiting = sum(max(total - self._waited.get(thread, 0), 0) for thread, total in waited.items()) / 1e9
            self._wanted_then = (max(seconds - self._seconds_then, 0) + waiting) / (now - self.threads_read_at)
            self.reading = max(self._used, self._wanted_then)
        self._waited, self.threads_read_at, self._seconds_then = waited, now, seconds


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


def margin(cpus: float) -> float:
    """A smaller change is taken for noise."""
    return 0.05 + 0.15 * sqrt(cpus)


def _nanoseconds_waited(thread: int) -> int:
    return int("".join(kernel.read(f"/proc/{thread}/task/{thread}/schedstat").split()[1:2]) or 0)
