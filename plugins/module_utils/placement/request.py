"""What a job asks of placement, and what it gets."""

from __future__ import annotations

from dataclasses import dataclass

Shares = tuple[int, ...]
"""Sorted, one CPU number per share. A unit is named by its lowest CPU."""


@dataclass(frozen=True)
class Request:
    shares: int
    within: frozenset[int] | None = None  # an inherited mask; ignored if it holds no job CPU
    near: frozenset[int] = frozenset()  # CPUs to prefer, such as those local to the job's GPUs
    spread: bool = False  # evenly over the NUMA nodes
    max_sockets: int | None = None  # whole cores on at most this many sockets; overrides `spread`

    def __post_init__(self) -> None:
        if self.shares < 1:
            raise ValueError(f"a job needs at least 1 share, not {self.shares}")
        if self.max_sockets is not None and self.max_sockets < 1:
            raise ValueError(f"a job needs at least 1 socket, not {self.max_sockets}")
