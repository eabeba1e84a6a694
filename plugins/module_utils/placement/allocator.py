"""The allocator records which job holds which CPUs of a machine, and chooses the CPUs of the next job."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Mapping
from copy import copy
from dataclasses import replace
from functools import lru_cache

from ..topology.model import Cpus, Topology
from . import gpus, homes, rules
from .free import Block, Core, Region, count_free, only, with_free_shares
from .homes import Home
from .layout import Cache, Layout, Position
from .promises import Need, Promises
from .request import Request, Shares

MAX_OVERSUBSCRIPTION = 64


class CpuAllocator:
    """Keeps the books of a machine's CPUs, and places new jobs on them.

    A unit is the smallest piece of hardware that a job can get: a hardware thread or, with `whole_cores`, a core. A
    share is one slot CPU on a unit. Each unit holds `oversubscription` shares, unless `sizes` says otherwise. A home is
    a set of whole NUMA nodes or L3 caches on which a job runs beside other jobs, without holding any unit. `cpus` are
    the CPUs that jobs may use. A job's mask, `Request.within`, is the CPUs that the job must stay inside.

    Callers may read these attributes, but must not change them: `jobs` has the shares of each job, `load` the number of
    shares booked on each unit, `size` the number of shares that each unit holds, and `homes` the home of each job that
    has one. `promises` counts both kinds of job for each NUMA node.
    """

    def __init__(
        self,
        topology: Topology,
        cpus: Iterable[int],
        oversubscription: int = 1,
        whole_cores: bool = False,
        sizes: Mapping[int, int] | None = None,
    ) -> None:
        if oversubscription < 1:
            raise ValueError(f"the oversubscription must be at least 1, not {oversubscription}")
        self.layout = Layout(topology, cpus, whole_cores)
        self.jobs: dict[Hashable, Shares] = {}
        self.load = dict.fromkeys(self.layout.units, 0)
        self.size = {unit: (sizes or {}).get(unit, oversubscription) for unit in self.load}
        self.largest_unit = max(self.size.values(), default=oversubscription)
        self.capacity = sum(self.size.values())
        self.homes: dict[Hashable, Home] = {}
        by_node = self._shares_by_node(self.layout.units)
        self.promises = Promises(by_node, {node: self.layout.memory_mb.get(node, 0) for node in by_node})

        # These are derived from `load`, and are kept up to date so that a placement need not examine every unit.
        self._core_count = len(set(self.layout.core.values()))
        self._idle_cores: set[tuple[int, ...]] = set()
        self._cores: dict[Position, dict[tuple[int, ...], Core]] = {}
        self._blocks: dict[Position, Block] = {}
        self._refresh(self.layout.units)

        # `empty` is the same machine without jobs, and must not be changed. Its recent placements are cached, since
        # many jobs make the same request.
        self.empty = self.without(())
        self.place_on_empty = lru_cache(256)(self.empty.place)

    @property
    def free_shares(self) -> int:
        """Returns the number of shares on the machine that are neither booked nor promised to a job with a home."""
        promised = sum(home.shares for home in self.homes.values())
        return max(sum(block.free_shares for block in self._blocks.values()) - promised, 0)

    @property
    def promised_mb(self) -> dict[int, int]:
        """Returns the memory promised to jobs in each NUMA node that has CPUs, keyed by the kernel's node id."""
        return {node: self.promises.memory_mb[index] for index, node in self.layout.node_ids.items()}

    def need(self, request: Request) -> Need:
        """Returns how many NUMA nodes the job's CPUs and its memory each need on an empty machine, inside its mask."""
        return self.promises.need(self._capacity_of(self.usable(request.within)), request.shares, request.memory_mb)

    def home_for(self, request: Request, confine: str = "numa_node") -> Cpus:
        """Returns the CPUs of the best home for a new job, inside its mask. Nothing is booked.

        The home is whole NUMA nodes. If `confine` is `l3_cache` it is narrowed to caches, unless the job asked to be
        spread.
        """
        layout, units = self.layout, self.usable(request.within)
        parts = [part._replace(shares=max(part.shares, 1)) for part in gpus.parts(layout, units, request)]
        gpu_nodes: set[int] = set()
        for part in parts:
            gpu_nodes.update(
                homes.choose(layout, self.promises, self._capacity_of(part.units), request.part(part.shares))
            )
        units &= layout.units_of(homes.choose(layout, self.promises, self._capacity_of(units), request, gpu_nodes))
        if confine == "l3_cache" and not request.spread:
            parts = [part._replace(units=part.units & units) for part in parts]
            units = homes.in_caches(layout, self.size, self._promised_by_cache(), units, request.shares, parts)
        return self.cpus_of(units)

    def place(self, request: Request) -> Shares:
        """Returns the best shares for a new job, inside its mask. Nothing is booked.

        If too few shares are free, the job gets the least loaded units.
        """
        return self.place_among(self.usable(request.within), request)

    def place_among(self, units: frozenset[int], request: Request) -> Shares:
        """Places a job as `place` does, but among the given units instead of inside the request's mask."""
        free = self.free(units)
        if count_free(free) < request.shares:
            return self._least_loaded(units, request.shares)
        if request.gpus and (parts := gpus.parts(self.layout, units, request)):
            return self._beside_gpus(units, request, parts)
        return self.place_in(free, request)

    def place_in(self, free: Region, request: Request) -> Shares:
        """Places a job as `place` does, but in the given region, which must have enough free shares for the job."""
        return tuple(sorted(self._choose_by_rule(free, request)))

    def usable(self, mask: Cpus | None) -> frozenset[int]:
        """Returns the units inside the mask, or all units if there is no mask or it contains no unit."""
        limited = mask and not mask >= self.layout.cpus and self.layout.inside(mask)
        return limited or self.layout.all_units

    def free(self, units: frozenset[int] | None = None) -> Region:
        """Returns the region of free shares on the given units, or on the whole machine if none are given."""
        free = with_free_shares(self._blocks.values())
        return free if units is None or len(units) == len(self.load) else only(free, units)

    def without(self, jobs: Iterable[Hashable]) -> CpuAllocator:
        """Returns a copy of the allocator in which the given jobs are released."""
        other = copy(self)
        other.jobs, other.load, other._blocks = self.jobs.copy(), self.load.copy(), self._blocks.copy()
        other._idle_cores = self._idle_cores.copy()
        other._cores = {position: cores.copy() for position, cores in self._cores.items()}
        other.homes, other.promises = self.homes.copy(), self.promises.copy()
        other._book(tuple(unit for job in jobs for unit in other._forget(job)), -1)
        return other

    def hold(self, job: Hashable, shares: Iterable[int], memory_mb: int = 0) -> None:
        """Books shares for a job, replacing what it held before. Shares on CPUs that are not units are dropped."""
        self.release(job)
        self.jobs[job] = tuple(sorted(self._on_known_units(shares)))
        self._book(self.jobs[job], +1)
        by_node = Counter(self.layout.position[unit].node for unit in self.jobs[job])
        self.promises.add(job, by_node, len(self.jobs[job]), memory_mb)

    def hold_home(self, job: Hashable, cpus: Iterable[int], shares: int, memory_mb: int = 0) -> None:
        """Books these CPUs as the job's home, replacing what it held before. A home adds no load to any unit.

        If none of the CPUs is one that jobs may use, the job is only released.
        """
        self.release(job)
        if units := self.layout.touching(frozenset(cpus)):
            # Jobs with the same home refer to the same set object, which saves memory.
            units = next((home.units for home in self.homes.values() if home.units == units), units)
            self.homes[job] = Home(units, shares)
            self.promises.add(job, self._shares_by_node(units), shares, memory_mb)

    def release(self, job: Hashable) -> None:
        """Removes the job's shares or home from the books. A job that holds nothing is ignored."""
        self._book(self._forget(job), -1)

    def held(self, job: Hashable) -> Shares:
        """Returns the shares that the job holds, or an empty tuple if it holds none."""
        return self.jobs.get(job, ())

    def cpus_of(self, shares: Iterable[int]) -> Cpus:
        """Returns all hardware threads of the units that these shares are on."""
        return frozenset(cpu for unit in self._on_known_units(shares) for cpu in self.layout.threads[unit])

    def overloaded(self, shares: Iterable[int]) -> bool:
        """Returns whether any of these shares is on a unit that has more shares booked than it holds."""
        return any(self.load[unit] > self.size[unit] for unit in self._on_known_units(shares))

    def shares_on(self, cpus: Iterable[int], count: int) -> Shares:
        """Returns the `count` shares to book for a job that already runs on these CPUs.

        Each unit gets one share, the least loaded first. Any further shares go where most are free.
        """
        units = sorted(self.layout.touching(frozenset(cpus)), key=lambda unit: (self.load[unit], unit))[:count]
        loads = ((unit, self.load[unit] + 1) for unit in units)
        return tuple(sorted(units + rules.least_loaded(loads, count - len(units), self.size)))

    def count_whole_cores(self, shares: Iterable[int], max_sockets: int | None = None) -> int:
        """Returns how many whole cores a job with these shares has.

        A core counts if the job has a share on each of its units. With `max_sockets`, it counts only if the job has all
        of its shares, and only on the `max_sockets` sockets where the job has the most such cores.
        """
        own = Counter(self._on_known_units(shares))
        cores = {self.layout.core[unit] for unit in own}
        by_socket = Counter(
            self.layout.position[core[0]].socket
            for core in cores
            if all(own[unit] >= (self.size[unit] if max_sockets else 1) for unit in core)
        )
        return sum(count for _, count in by_socket.most_common(max_sockets))

    def _beside_gpus(self, units: frozenset[int], request: Request, parts: list[gpus.GpuPart]) -> Shares:
        """Returns the shares for a job with GPUs. Nothing is booked.

        Each of the `parts` is placed on the units that are local to its GPUs. The shares that do not fit there are
        placed among `units`, as near to the GPUs as possible.
        """
        trial, shares = self.without(()), list[int]()
        for part in parts:
            if count := min(part.shares, count_free(trial.free(part.units))):
                taken = trial.place_among(part.units, request.part(count))
                trial._book(taken, +1)
                shares += taken
        if rest := request.shares - len(shares):
            shares += trial.place_among(units, replace(request.part(rest), near=request.near.union(*request.gpus)))
        return tuple(sorted(shares))

    def _promised_by_cache(self) -> dict[Cache, float]:
        """Returns the number of shares that jobs hold in each L3 cache.

        The shares of a job with a home count evenly on all units of the home.
        """
        layout = self.layout
        promised = {cache: float(sum(map(self.load.__getitem__, units))) for cache, units in layout.cache_units.items()}
        by_home: Counter[frozenset[int]] = Counter()
        for home in self.homes.values():
            by_home[home.units] += home.shares
        for units, shares in by_home.items():
            for cache in layout.caches_of(units):
                promised[cache] += shares * len(units & layout.cache_units[cache]) / len(units)
        return promised

    def _choose_by_rule(self, free: Region, request: Request) -> list[int]:
        """Picks the rule in rules.py that suits the request, and returns the units that the rule chooses."""
        quiet = 2 * len(self._idle_cores) > self._core_count
        near = self.layout.touching(request.near.union(*request.gpus))
        sockets = frozenset(self.layout.position[unit].socket for unit in near)
        criteria = rules.Criteria(
            request.shares, near, sockets, quiet, self.promises, request.memory_mb, request.one_per_core
        )
        if request.max_sockets:
            return rules.on_sockets(free, criteria, request.max_sockets)
        if request.spread:
            return rules.spread(free, criteria)
        if request.memory_mb and (nodes := self.need(request).for_memory) > 1:
            return rules.for_memory(free, criteria, nodes)
        return rules.together(free, criteria)

    def _capacity_of(self, units: frozenset[int]) -> Mapping[int, int]:
        """Returns how many shares these units hold in each NUMA node, whether free or booked."""
        return self.promises.capacity if len(units) == len(self.load) else self._shares_by_node(units)

    def _shares_by_node(self, units: Iterable[int]) -> Counter[int]:
        shares: Counter[int] = Counter()
        for unit in units:
            shares[self.layout.position[unit].node] += self.size[unit]
        return shares

    def _forget(self, job: Hashable) -> Shares:
        """Removes the job's records and returns its shares. The caller must still take them off `load`."""
        self.homes.pop(job, None)
        self.promises.remove(job)
        return self.jobs.pop(job, ())

    def _least_loaded(self, units: Container[int], shares: int) -> Shares:
        loads = (pair for pair in self.load.items() if pair[0] in units)
        return tuple(sorted(rules.least_loaded(loads, shares, self.size)))

    def _on_known_units(self, shares: Iterable[int]) -> list[int]:
        """Returns the shares that are on units of this machine, and drops the others."""
        return [unit for unit in shares if unit in self.load]

    def _book(self, shares: Shares, change: int) -> None:
        """Adds `change` to a unit's load once for each of these shares that is on it."""
        for unit in shares:
            self.load[unit] += change
        self._refresh(shares)

    def _refresh(self, units: Iterable[int]) -> None:
        """Updates the idle cores and the free blocks after the load of these units has changed."""
        position_of = self.layout.position
        changed = []
        for core in dict.fromkeys(self.layout.core[unit] for unit in units):
            idle = not any(self.load[unit] for unit in core)
            (self._idle_cores.add if idle else self._idle_cores.discard)(core)
            # Odd firmware can put the threads of one core in different domains.
            for position in dict.fromkeys(position_of[unit] for unit in core):
                here = ((unit, self.size[unit], self.load[unit]) for unit in core if position_of[unit] == position)
                self._cores.setdefault(position, {})[core] = Core.of(here, idle)
                changed.append(position)
        for position in dict.fromkeys(changed):
            self._blocks[position] = Block(position, self._cores[position].values())
