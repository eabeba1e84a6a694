"""What follows from a job's submit file, besides its size. The service and replay both go by these rules."""

from __future__ import annotations

from dataclasses import dataclass

from ..topology.model import Cpus
from .request import Request

PARALLEL_UNIVERSE = 11
PLACEMENTS = ("compact", "spread", "fixed", "shared", "loose")  # the values of a pinned job's CpuPlacement


@dataclass(frozen=True)
class Preferences:
    placement: str = ""  # its CpuPlacement; empty in a claim of 0.1, which did not store that
    max_sockets: int = 0
    has_gpus: bool = False
    movable: bool = False
    is_balanced: bool = False  # it is to have one CPU on each core

    @classmethod
    def of(
        cls, fill: str, placement: str = "", max_sockets: int = 0, universe: float | None = None, has_gpus: bool = False
    ) -> Preferences:
        """`fill` is the node's option. `placement` is the job's CpuPlacement in lower case, and empty if unset."""
        # These jobs may rely on the CPUs that they started on.
        stays = placement in ("fixed", "spread") or bool(max_sockets) or universe == PARALLEL_UNIVERSE or has_gpus
        is_balanced = fill == "balance" and placement not in ("compact", "fixed")
        return cls(placement[:16] or "compact", max_sockets, has_gpus, not stays, is_balanced)

    def request(
        self,
        shares: int,
        memory_mb: int,
        within: Cpus | None = None,
        near: Cpus = frozenset(),
        gpus: tuple[Cpus, ...] = (),
    ) -> Request:
        """`gpus` has the local CPUs of each of the job's GPUs."""
        return Request(
            shares,
            within,
            near,
            spread=self.placement == "spread",
            max_sockets=self.max_sockets or None,
            memory_mb=memory_mb,
            balance=self.is_balanced,
            gpus=gpus,
        )

    @property
    def may_lend(self) -> bool:
        return self.placement != "fixed" if self.placement else self.movable

    @property
    def may_borrow(self) -> bool:
        """A job that asked for sockets has sized itself by its cores."""
        return self.may_lend and not self.max_sockets

    def borrows_under(self, lend_cpus: str) -> bool:
        """Return whether the job may borrow under this value of the option. `gpu_jobs` is `local` for GPU jobs only."""
        return self.may_borrow and (self.has_gpus if lend_cpus == "gpu_jobs" else lend_cpus != "none")
