"""Decides which idle CPUs a job that lacks CPU time may borrow, in addition to its own.

Time is counted in CPUs: a job that wants 2.5 would keep two and a half CPUs busy.

A unit is the hardware thread or core that a job can get. Jobs with a home, which share whole NUMA nodes or caches, get
their loans from spill.py.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from ...topology.model import Cpus
from ..allocator import CpuAllocator
from .budget import Demand, TimeBudget
from .offers import Offers
from .spill import spill

SCARCE = 1.1  # CPU time is scarce when the jobs lack more than this many times the spare time.

Loans = dict[Hashable, Cpus]


def lend(allocator: CpuAllocator, demands: Mapping[Hashable, Demand], anywhere: bool) -> Loans:
    """Returns the CPUs that each job is to borrow. A job without a demand neither borrows nor lends.

    With `anywhere`, a job may also borrow outside its own NUMA nodes.
    """
    *_, loans = lend_in_steps(allocator, demands, anywhere)
    return loans or {}


def lend_in_steps(
    allocator: CpuAllocator, demands: Mapping[Hashable, Demand], anywhere: bool
) -> Iterator[Loans | None]:
    """Computes the same loans as `lend`, in short steps between which the service can do urgent work.

    It yields None after each step, and the loans at the end.
    """
    layout, budget = allocator.layout, TimeBudget(allocator)
    yield from budget.compute(demands)
    offers = Offers(allocator, budget)
    shortage = budget.shortage
    bounds: dict[Hashable, Cpus] = {}
    lent: dict[Hashable, set[int]] = {job: set() for job in shortage}
    own_nodes = {job: layout.nodes_of(budget.shares[job]) for job in shortage}
    for job in shortage:
        if read_bounds := demands[job].within:
            bounds[job] = read_bounds()
            yield None

    def serve(
        job: Hashable, nodes: frozenset[int], among: frozenset[int] | None = None, may_split: bool = True
    ) -> None:
        """Lends the job spare time from these NUMA nodes, up to what it lacks. See `take` in offers.py."""
        for unit, amount in offers.take(shortage[job], nodes, bounds.get(job), among, may_split):
            lent[job].add(unit)
            shortage[job] -= amount

    everywhere = frozenset(layout.node_units)
    # A loan that is still useful is kept. A loan from another NUMA node is kept only after the job's own NUMA nodes
    # have been tried.
    for job in shortage:
        if demands[job].borrowed:
            serve(job, own_nodes[job], among=layout.touching(demands[job].borrowed))
            yield None
    # Small shortages are served first, and jobs that have a choice of NUMA nodes last. That leaves few jobs that must
    # borrow further away.
    in_turn = sorted(shortage, key=lambda job: (len(own_nodes[job]), shortage[job]))
    # Where not all can be served, a unit goes to a job that can use all of it before it is split between two.
    is_scarce = not anywhere or sum(shortage.values()) > SCARCE * sum(budget.spare.values())
    for may_split in (False, True) if is_scarce else (True,):
        for job in in_turn:
            serve(job, own_nodes[job], may_split=may_split)
            yield None
    # Large shortages are served first here, so that few jobs use up the time of other NUMA nodes.
    if anywhere:
        for job in sorted(shortage, key=lambda job: (not demands[job].borrowed, -shortage[job])):
            if demands[job].borrowed:
                serve(job, everywhere, among=layout.touching(demands[job].borrowed))
            serve(job, everywhere)
            yield None
    loans = {job: allocator.cpus_of(units) for job, units in lent.items() if units}
    if allocator.homes:
        yield from spill(allocator, demands, anywhere, loans)
    yield loans
