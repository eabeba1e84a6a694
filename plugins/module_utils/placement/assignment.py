"""Decides whether a new job gets the whole machine, a home, or CPUs of its own. The service and replay both use it.

A home is the whole NUMA nodes or L3 caches that a job runs on beside other jobs. A unit is the hardware thread or core
that a job can get, and a share is one slot CPU on a unit.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..topology.model import Cpus
from .allocator import CpuAllocator
from .request import Request, Shares


class Assignment(NamedTuple):
    """An assignment is the CPUs that a new job is to run on, and how they are to be booked."""

    cpus: Cpus
    shares: Shares = ()  # A job with a home holds no shares.
    has_home: bool = False
    is_whole_machine: bool = False


def assign(
    allocator: CpuAllocator,
    request: Request,
    confine: str,
    place: Callable[[Request], Shares],
    in_whole_machine_slot: bool = False,
) -> Assignment:
    """Chooses the CPUs of a new job, and books nothing.

    `place` is called only for a job that gets CPUs of its own. It is `allocator.place`, or a function that first moves
    other jobs to make room.

    A job gets the whole machine if it is in a whole-machine slot or asks for every slot CPU. Any other job gets a home,
    unless `confine` is `cpus`.
    """
    if in_whole_machine_slot or request.shares >= allocator.capacity:
        shares = allocator.shares_on(request.within or allocator.layout.cpus, allocator.capacity)
        return Assignment(allocator.cpus_of(shares), shares, is_whole_machine=True)
    if confine != "cpus":
        return Assignment(allocator.home_for(request, confine), has_home=True)
    shares = place(request)
    return Assignment(allocator.cpus_of(shares), shares)
