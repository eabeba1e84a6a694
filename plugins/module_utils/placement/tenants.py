"""Which running jobs may move, where to, and at what price."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from .request import Shares, Tenant
from .span import Span

if TYPE_CHECKING:
    from .ledger import Ledger

MAX_MOVES = 3  # of one job, in its whole run

# Prices, in moves inside a NUMA node.
ACROSS_NODES = 2
PER_MB_ACROSS = 1 / 2048
PER_EARLIER_MOVE = 0.1


@dataclass(frozen=True, eq=False)
class Mover:
    """A job that may move. Nodes are indexes of the layout."""

    job: Hashable
    shares: Shares
    tenant: Tenant
    home: frozenset[int]  # its nodes
    units: frozenset[int]  # where it may go

    @property
    def size(self) -> int:
        return len(self.shares)

    def bulk(self) -> tuple[int, int]:
        """The bulkiest job is housed first, and so has the best chance to stay on its node."""
        return self.size, self.tenant.memory_mb

    def price(self, across: bool) -> float:
        move = ACROSS_NODES + PER_MB_ACROSS * self.tenant.memory_mb if across else 1
        return move + PER_EARLIER_MOVE * self.tenant.moves

    def receivers(self, nodes: frozenset[int]) -> frozenset[int]:
        """Which of these new nodes its memory would go to. Any of them may get all of it."""
        return frozenset() if nodes == self.home else (nodes - self.home or nodes)

    def fits(self, nodes: Iterable[int], free_mb: Mapping[int, float]) -> bool:
        return all(free_mb[node] >= self.tenant.memory_mb for node in nodes)


class Tenants:
    """Asks about a job only when its answer is needed, and only once.

    With `mind_kinds`, no job goes to slower cores of a hybrid chip, or to more kinds of core.
    """

    def __init__(self, ledger: Ledger, ask: Callable[[Hashable], Tenant | None], mind_kinds: bool) -> None:
        self._ledger, self._ask, self.mind_kinds = ledger, ask, mind_kinds
        self._movers: dict[Hashable, Mover | None] = {}
        self._allowed = cache(self._allowed_units)  # many jobs have the same limits

    def candidates(self, ledger: Ledger, size: int) -> dict[Hashable, Shares]:
        """The jobs below this size that are not yet known to stay."""
        return {job: held for job, held in ledger.jobs.items() if 0 < len(held) < size and self._movers.get(job, True)}

    def movers(self, jobs: Collection[Hashable]) -> list[Mover]:
        """Those of these jobs that may move, in the order of their CPUs."""
        self._movers.update({job: self._mover(job) for job in jobs if job not in self._movers})
        return sorted(filter(None, map(self._movers.get, jobs)), key=lambda mover: mover.shares)

    def widest(self, mover: Mover) -> Span:
        """The span that it must not exceed."""
        span = Span.of(self._ledger.layout, mover.shares)
        return span if self.mind_kinds else span._replace(kinds=mover.size)

    def _mover(self, job: Hashable) -> Mover | None:
        layout, shares = self._ledger.layout, self._ledger.held(job)
        # A job on an overloaded unit would leave no room behind.
        tenant = None if self._ledger.overloaded(shares) else self._ask(job)
        if tenant is None or tenant.moves >= MAX_MOVES:
            return None
        allowed = self._allowed(tenant.within, max([layout.site[unit].kind for unit in shares]))
        return Mover(job, shares, tenant, layout.nodes_of(shares), allowed) if allowed else None

    def _allowed_units(self, within: frozenset[int] | None, slowest_kind: int) -> frozenset[int]:
        layout = self._ledger.layout
        units = layout.as_fast_as[slowest_kind] if self.mind_kinds else layout.all_units
        return units if within is None else units & layout.wholly_inside(within)
