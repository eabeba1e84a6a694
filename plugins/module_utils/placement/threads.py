"""Works out how many threads a job should start if it wants a core for each thread."""

from __future__ import annotations

from dataclasses import replace

from .allocator import CpuAllocator
from .request import Request, Shares


def thread_count(allocator: CpuAllocator, request: Request, shares: Shares = ()) -> int:
    """Returns the number of threads that the job should start, which is at least 1.

    For a packed job, this is the number of whole cores in its `shares`. Any other job gets the number of cores that
    packing would give it on an empty machine, so that its count does not depend on the way that its node pins. A job
    with a home has no `shares`.
    """
    if request.one_per_core or not shares:
        shares = allocator.place_on_empty(replace(request, balance=False, memory_mb=0))
    return max(1, allocator.whole_cores(shares, request.max_sockets))
