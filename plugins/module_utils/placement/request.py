"""Defines what a job asks of placement, and the shares that it gets."""

from __future__ import annotations

from dataclasses import dataclass, replace

Shares = tuple[int, ...]
"""A job's shares are a sorted tuple that names the unit of each share, by the unit's lowest CPU number.

A share is one slot CPU. A unit is the hardware thread or the core that carries it.
"""

# These are the choices of the options confine, fill and lend_cpus. The first of each is the default.
CONFINES = ("cpus", "numa_node", "l3_cache")
FILLS = ("balance", "pack")
LENDS = ("gpu_jobs", "none", "local", "anywhere")


@dataclass(frozen=True)
class Request:
    """Says how many shares a job needs, and where it would like them."""

    shares: int
    within: frozenset[int] | None = None  # an inherited mask; ignored if it holds no job CPU
    near: frozenset[int] = frozenset()  # CPUs to prefer, such as those beside the memory that the job has already
    spread: bool = False  # The job is to be spread evenly over the NUMA nodes and their caches.
    max_sockets: int | None = None  # whole cores on at most this many sockets; overrides `spread` and `balance`
    memory_mb: int = 0  # the memory promised to the job; 0 if unknown
    balance: bool = False  # The job is to have one unit on each core, instead of whole cores.
    gpus: tuple[frozenset[int], ...] = ()  # the local CPUs of each of the job's GPUs

    def __post_init__(self) -> None:
        if self.shares < 1:
            raise ValueError(f"a job needs at least 1 share, not {self.shares}")
        if self.max_sockets is not None and self.max_sockets < 1:
            raise ValueError(f"a job needs at least 1 socket, not {self.max_sockets}")

    def part(self, shares: int) -> Request:
        """Returns a request for this many of the job's shares, with a matching part of its memory and no GPUs."""
        return replace(self, shares=shares, memory_mb=self.memory_mb * shares // self.shares, gpus=())

    @property
    def one_per_core(self) -> bool:
        """Returns whether the job is to get one unit on each core. A request for sockets overrides that."""
        return self.balance and not self.max_sockets
