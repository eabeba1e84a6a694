"""What a job asks of placement, and what it gets."""

from __future__ import annotations

from dataclasses import dataclass, replace

Shares = tuple[int, ...]
"""Sorted, one CPU number per share. A unit is named by its lowest CPU."""

# The choices of the options. The first is the default.
CONFINES = ("cpus", "numa_node", "l3_cache")
FILLS = ("balance", "pack")
LENDS = ("gpu_jobs", "none", "local", "anywhere")


@dataclass(frozen=True)
class Request:
    shares: int
    within: frozenset[int] | None = None  # an inherited mask; ignored if it holds no job CPU
    near: frozenset[int] = frozenset()  # CPUs to prefer, such as those beside the memory that the job has already
    spread: bool = False  # evenly over the NUMA nodes and their caches
    max_sockets: int | None = None  # whole cores on at most this many sockets; overrides `spread` and `balance`
    memory_mb: int = 0  # what the job is promised; 0 if that is unknown
    balance: bool = False  # one unit on each core, in place of whole cores
    gpus: tuple[frozenset[int], ...] = ()  # the local CPUs of each of its GPUs

    def __post_init__(self) -> None:
        if self.shares < 1:
            raise ValueError(f"a job needs at least 1 share, not {self.shares}")
        if self.max_sockets is not None and self.max_sockets < 1:
            raise ValueError(f"a job needs at least 1 socket, not {self.max_sockets}")

    def part(self, shares: int) -> Request:
        """Return a request for this many of the job's shares, with their part of its memory and without its GPUs."""
        return replace(self, shares=shares, memory_mb=self.memory_mb * shares // self.shares, gpus=())

    @property
    def one_per_core(self) -> bool:
        return self.balance and not self.max_sockets
