"""Works out how many threads a job should start if it wants a core for each thread.

A job's shares are the slot CPUs that it holds. A packed job fills whole cores. A home is the whole NUMA nodes or L3
caches that a job runs on beside other jobs.
"""

from __future__ import annotations

from dataclasses import replace

from .allocator import CpuAllocator
from .request import Request, Shares


def thread_count(allocator: CpuAllocator, request: Request, shares: Shares = ()) -> int:
    """Returns the number of threads that the job should start, which is at least 1.

    For a packed job, this is the number of whole cores in its `shares`. A job with one CPU on each core, or with a home
    and thus no `shares`, gets the number of cores that packing would give it on an empty machine. The count therefore
    does not depend on how the node pins.
    """
    if request.one_per_core or not shares:
        shares = allocator.place_on_empty(replace(request, balance=False, memory_mb=0))
    return max(1, allocator.count_whole_cores(shares, request.max_sockets))
