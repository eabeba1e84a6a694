"""Holds the one rule that advises on a job's request_cpus. It suggests a number only if measurements support it.

A job *wants* the CPUs that it uses or waits for. Its *own* CPUs are the real CPUs that its slot can count on, which are
fewer than its slot CPUs on an oversubscribed node. run.py reads these numbers from the job's ad.
"""

from __future__ import annotations

from enum import Enum
from math import ceil
from typing import NamedTuple

from .run import COMPLETED, FAILED, CpuDemand, Run

MIN_SECONDS = 10  # HTCondor counts whole seconds, and a shorter run is mostly start-up.
SLACK = 0.25  # A job's helper threads may use this part of a CPU without calling for another CPU.
TOLERANCE = 0.1  # A job may lose this share of its run time.
FULL = 0.8  # A job that uses this share of its own CPUs keeps them full.
WELL_USED = 0.75  # A request should stay as it is if the job needs more than this share of it.
MAX_GROWTH = 4  # A request grows by at most this factor if the size of the job's node is unknown.


class Cause(Enum):
    """A Cause is the reason for a job's advice. Each value is a sentence for the job's owner."""

    FAILED = "A run that failed says nothing about the right request."
    SHORT = "That is too short a run to judge its request by."
    UNMEASURED = "Without a measurement of its waiting and its phases, the right request is unknown."
    MORE = "It kept its CPUs full and wanted more. More may help, but not if its threads share a lock, as Python's do."
    TOO_MANY = "It wanted more CPUs than it could be given. Start fewer threads or workers."
    SIZES_ITSELF = (
        "It ran a thread for each slot CPU, as OMP_NUM_THREADS tells it to, and had fewer real CPUs than that. "
        "A larger request may only start more threads. Set their number in the submit file, and then ask for that "
        "number times ChirpSlotCpusPerCpu."
    )
    STARVED = (
        "It waited for CPUs that were its own, so a larger request is no cure: "
        "other processes ran on them, or it binds several threads to one."
    )
    WAITED = (
        "It waited for CPUs without keeping its own full. Either it has short bursts of more threads than CPUs, "
        "or other processes ran on its CPUs."
    )
    LARGER_SLOT = "It kept to its slot, which was larger than its request. How it runs in a smaller one is unknown."
    PARTLY_SEEN = "It did not wait for CPUs. Whether fewer would do is unknown, as only a part of its work was seen."
    FEWER = "It left CPUs idle even in its busiest phase, and a smaller job starts sooner."
    FITS = "Its request fits what was measured."


class Advice(NamedTuple):
    """An Advice holds the finding on a run, and the request_cpus to use if the finding supports a number."""

    cause: Cause
    request: int | None = None  # in slot CPUs, for each rank


def advise(run: Run) -> Advice:
    """Returns the advice on request_cpus that follows from the measurements of a run."""
    if run.outcome == FAILED:
        return Advice(Cause.FAILED)
    if run.seconds < MIN_SECONDS:
        return Advice(Cause.SHORT)
    if run.mean is None:
        # Its mean use is a lower limit of what it wanted, so it can call for more CPUs, and never for fewer.
        is_greedy = run.used is not None and _exceeds(run.used, run.own_cpus)
        return _advise_more(run, run.used or 0) if is_greedy else Advice(Cause.UNMEASURED)
    busiest, own = run.busiest or run.mean, run.own_cpus
    if _exceeds(busiest.wanted, own) and busiest.used >= FULL * own:
        return (
            Advice(Cause.SIZES_ITSELF) if _may_size_itself(run, busiest.wanted) else _advise_more(run, busiest.wanted)
        )
    if is_held_back(run):
        has_few_threads = run.peak_threads is not None and max(run.peak_threads, busiest.wanted - SLACK) <= own
        return Advice(Cause.STARVED if has_few_threads else Cause.WAITED)
    return _advise_same_or_fewer(run, busiest.wanted, run.mean.used)


def is_held_back(run: Run) -> bool:
    """Returns whether the job waited for CPUs although even its busiest phase did not keep its own CPUs full."""
    return run.mean is not None and _waits(run.mean) and (run.busiest or run.mean).used < FULL * run.own_cpus


def _waits(demand: CpuDemand) -> bool:
    """Returns whether the job waited for a noticeable part of the CPU time that it wanted."""
    return demand.wanted - demand.used > max(SLACK * demand.used, TOLERANCE)


def _exceeds(wanted: float, cpus: float) -> bool:
    """Returns whether `wanted` is clearly more than `cpus`, both in absolute and in relative terms."""
    return wanted > cpus + SLACK and wanted > cpus * (1 + TOLERANCE)


def _may_size_itself(run: Run, wanted: float) -> bool:
    """Returns whether the job seems to start one thread for each slot CPU.

    On an oversubscribed node, such a job may have too many threads for its real CPUs in a slot of any size.
    """
    threads = max(run.peak_threads or 0, wanted + SLACK)
    return 1 < run.slot_cpus <= threads and not _exceeds(wanted, run.slot_cpus)


def _advise_more(run: Run, wanted: float) -> Advice:
    """Returns a larger request for a job that wanted more CPUs than it had.

    The advice is TOO_MANY instead if that request would not fit the job's node, or would not exceed its present slot.
    """
    request = _request_for(wanted, run.per_cpu or 1)
    if run.max_request is None:
        request = min(request, int(MAX_GROWTH * run.asked))
    if request <= run.slot_cpus or request > (run.max_request or request):
        return Advice(Cause.TOO_MANY)
    return Advice(Cause.MORE, request)


def _advise_same_or_fewer(run: Run, busiest: float, measured_use: float) -> Advice:
    """Returns the advice for a job that had enough CPUs.

    `busiest` is the CPUs that it wanted in its busiest phase, and `measured_use` is its mean use as the service saw it.
    A smaller request is advised only after a fully measured first run of one rank that completed.
    """
    per_cpu = run.per_cpu or 1
    if run.slot_cpus > run.asked and _exceeds(busiest, run.asked / per_cpu):
        return Advice(Cause.LARGER_SLOT)
    # A burst can be too short to show as a phase, but not in the count of threads. The service does not see the end
    # of a run either, so the CPU time that it missed must fit into the time that a job may lose.
    missed = max((run.used or 0) - measured_use, 0) / TOLERANCE
    needed = max(busiest, run.peak_threads or 0, missed)
    # Where a slot CPU is a whole core, two threads would run slower on one than on two.
    request = _request_for(needed, max(per_cpu, 1))
    if request > WELL_USED * run.asked:
        return Advice(Cause.FITS, ceil(run.asked))
    # The figures are of one rank, a job that has not completed has phases to come, and a second run may skip some.
    if run.ranks > 1 or run.outcome != COMPLETED or not run.is_first:
        return Advice(Cause.PARTLY_SEEN)
    if run.peak_threads is None or run.per_cpu is None:
        return Advice(Cause.UNMEASURED)
    return Advice(Cause.FEWER, request)


def _request_for(cpus: float, per_cpu: float) -> int:
    """Returns the request_cpus for a job that needs `cpus` real CPUs, where each counts as `per_cpu` slot CPUs.

    The need is rounded up to whole CPUs, at least one, but an excess of up to SLACK is ignored. So a need of 2.2
    becomes 2 real CPUs and 2.3 becomes 3. With a `per_cpu` of 4, the requests are 8 and 12.
    """
    return ceil(max(ceil(cpus - SLACK), 1) * per_cpu - 0.05)  # The 0.05 allows for the rounding of `per_cpu`.
