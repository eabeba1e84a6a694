"""Which running jobs may move, where to, and at what price."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING

from .request import Shares, Tenant
from .span import Span

if TYPE_CHECKING:
    from .ledger import Ledger

MAX_MOVES = 5  # of one job, in its whole run

# Prices, in moves inside a NUMA node.
ACROSS_NODES = 2
PER_MB_ACROSS = 1 / 2048
PER_EARLIER_MOVE = 0.1


class Mover:
    """A job that may move. Nodes are indexes of the layout."""

    def __init__(self, ledger: Ledger, job: Hashable, tenant: Tenant) -> None:
        layout = ledger.layout
        self.job, self.tenant = job, tenant
        self.shares = ledger.held(job)
        self.size = len(self.shares)
        self.span = Span.of(layout, self.shares)
        self.home = layout.nodes_of(self.shares)
        self.units = layout.as_fast_as[max(layout.site[unit].kind for unit in self.shares)]  # where it may go
        if tenant.within is not None:
            self.units &= layout.wholly_inside(tenant.within)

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

    def candidates(self, ledger: Ledger, size: int) -> dict[Hashable, Shares]:
        """The jobs below this size that are not yet known to stay."""
        return {job: held for job, held in ledger.jobs.items() if 0 < len(held) < size and self._movers.get(job, True)}

    def mover(self, job: Hashable) -> Mover | None:
        if job not in self._movers:
            # A job on an overloaded unit would leave no room behind.
            tenant = None if self._ledger.overloaded(self._ledger.held(job)) else self._ask(job)
            mover = Mover(self._ledger, job, tenant) if tenant and tenant.moves < MAX_MOVES else None
            self._movers[job] = mover if mover and mover.units else None
        return self._movers[job]
