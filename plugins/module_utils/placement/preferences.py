"""Derives from a job's submit file how the job may be placed, moved and lent to. The service and replay both use it.

A share is one slot CPU.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..topology.model import Cpus
from .request import Request

PARALLEL_UNIVERSE = 11
PLACEMENTS = ("compact", "spread", "fixed", "shared", "loose")  # the values of a pinned job's CpuPlacement


@dataclass(frozen=True)
class Preferences:
    """Holds what a job's submit file says about its placement, apart from its size."""

    placement: str = ""  # The job's CpuPlacement. It is empty in a claim stored by release 0.1, which lacked it.
    max_sockets: int = 0
    has_gpus: bool = False
    movable: bool = False
    is_balanced: bool = False  # The job is to have one CPU on each core.

    @classmethod
    def of(
        cls, fill: str, placement: str = "", max_sockets: int = 0, universe: float | None = None, has_gpus: bool = False
    ) -> Preferences:
        """Returns the preferences of a job with these attributes.

        `fill` is the node's option of that name. `placement` is the job's CpuPlacement in lower case, or empty if
        unset.
        """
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
        """Returns the placement request of a job with these preferences. `gpus` has the local CPUs of each GPU."""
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
        """Returns whether other jobs may borrow this job's idle CPUs, which they may unless its placement is `fixed`.

        A job whose placement release 0.1 did not record lends only if it is movable.
        """
        return self.placement != "fixed" if self.placement else self.movable

    @property
    def may_borrow(self) -> bool:
        """Returns whether the job may borrow idle CPUs.

        Only a job that lends may borrow. A job that asked for sockets never may, since it has sized itself by its
        cores.
        """
        return self.may_lend and not self.max_sockets

    def borrows_under(self, lend_cpus: str) -> bool:
        """Returns whether the job may borrow when the option `lend_cpus` has this value.

        The value `gpu_jobs` is like `local`, but for jobs with GPUs only.
        """
        return self.may_borrow and (self.has_gpus if lend_cpus == "gpu_jobs" else lend_cpus != "none")
