"""Which running jobs may move, where to, and at what price."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from .layout import Layout
from .request import Shares, Tenant
from .span import Span

if TYPE_CHECKING:
    from .ledger import Ledger

MAX_MOVES = 3  # of one job, in its whole run

# Prices, in moves inside a NUMA node.
ACROSS_NODES = 2
PER_MB_ACROSS = 1 / 2048
PER_EARLIER_MOVE = 0.1


class Mover:
    """A job that may move. Nodes are indexes of the layout."""

    def __init__(self, layout: Layout, job: Hashable, shares: Shares, tenant: Tenant, allowed: frozenset[int]) -> None:
        self._layout, self.job, self.shares, self.tenant = layout, job, shares, tenant
        self.size = len(shares)
        self.home = layout.nodes_of(shares)
        self.units = allowed  # where it may go

    @cached_property
    def span(self) -> Span:
        return Span.of(self._layout, self.shares)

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
    """Asks about a job only when its answer is needed, and only once."""

    def __init__(self, ledger: Ledger, ask: Callable[[Hashable], Tenant | None]) -> None:
        self._ledger, self._ask = ledger, ask
        self._movers: dict[Hashable, Mover | None] = {}
        self._allowed = cache(self._allowed_units)  # many jobs have the same limits

    def candidates(self, ledger: Ledger, size: int) -> dict[Hashable, Shares]:
        """The jobs below this size that are not yet known to stay."""
        return {job: held for job, held in ledger.jobs.items() if 0 < len(held) < size and self._movers.get(job, True)}

    def movers(self, jobs: Collection[Hashable]) -> list[Mover]:
        """Those of these jobs that may move, in the order of their CPUs."""
        self._movers.update({job: self._mover(job) for job in jobs if job not in self._movers})
        return sorted(filter(None, map(self._movers.get, jobs)), key=lambda mover: mover.shares)

    def _mover(self, job: Hashable) -> Mover | None:
        layout, shares = self._ledger.layout, self._ledger.held(job)
        # A job on an overloaded unit would leave no room behind.
        tenant = None if self._ledger.overloaded(shares) else self._ask(job)
        if tenant is None or tenant.moves >= MAX_MOVES:
            return None
        allowed = self._allowed(tenant.within, max([layout.site[unit].kind for unit in shares]))
        return Mover(layout, job, shares, tenant, allowed) if allowed else None

    def _allowed_units(self, within: frozenset[int] | None, slowest_kind: int) -> frozenset[int]:
        layout = self._ledger.layout
        units = layout.as_fast_as[slowest_kind]
        return units if within is None else units & layout.wholly_inside(within)
