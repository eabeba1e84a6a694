"""Lending: which idle CPUs the jobs that are short of time may use, besides their own.

Time is counted in CPUs: a job that wants 2.5 would keep two and a half of them busy.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping

from ...topology.model import Cpus
from ..allocator import CpuAllocator
from .balance import Balance, Demand
from .offers import Offers
from .spill import spill

SCARCE = 1.1  # the time that jobs are short of, for each that is spare

Loans = dict[Hashable, Cpus]


def lend(allocator: CpuAllocator, demands: Mapping[Hashable, Demand], anywhere: bool) -> Loans:
    """The complete set of loans. A job without a demand neither borrows nor lends."""
    *_, loans = lend_in_steps(allocator, demands, anywhere)
    return loans or {}


def lend_in_steps(
    allocator: CpuAllocator, demands: Mapping[Hashable, Demand], anywhere: bool
) -> Iterator[Loans | None]:
    """The same, as the last of many short steps, between which a service can do what is urgent."""
    layout, balance = allocator.layout, Balance(allocator)
    yield from balance.weigh(demands)
    offers = Offers(allocator, balance)
    short = balance.short
    bounds: dict[Hashable, Cpus] = {}
    lent: dict[Hashable, set[int]] = {job: set() for job in short}
    homes = {job: layout.nodes_of(balance.shares[job]) for job in short}
    for job in short:
        if ask := demands[job].within:
            bounds[job] = ask()
            yield None

    def serve(job: Hashable, nodes: frozenset[int], among: frozenset[int] | None = None, parts: bool = True) -> None:
        for unit, amount in offers.take(short[job], nodes, bounds.get(job), among, parts):
            lent[job].add(unit)
            short[job] -= amount

    everywhere = frozenset(layout.node_units)
    # A loan that still serves is kept. One from another node is kept only after the job's own have been tried.
    for job in short:
        if demands[job].borrowed:
            serve(job, homes[job], among=layout.touching(demands[job].borrowed))
            yield None
    # Small needs first, and jobs that have a choice of nodes last. That leaves few jobs to look further afield.
    in_turn = sorted(short, key=lambda job: (len(homes[job]), short[job]))
    # Where not all can be served, a unit goes to a job that can use all of it before it is split between two.
    is_scarce = not anywhere or sum(short.values()) > SCARCE * sum(balance.spare.values())
    for parts in (False, True) if is_scarce else (True,):
        for job in in_turn:
            serve(job, homes[job], parts=parts)
            yield None
    # Large needs first, so that few jobs use up the other nodes' time.
    for job in sorted(short, key=lambda job: (not demands[job].borrowed, -short[job])) if anywhere else ():
        if demands[job].borrowed:
            serve(job, everywhere, among=layout.touching(demands[job].borrowed))
        serve(job, everywhere)
        yield None
    loans = {job: allocator.cpus_of(units) for job, units in lent.items() if units}
    if allocator.homes:
        yield from spill(allocator, demands, anywhere, loans)
    yield loans
