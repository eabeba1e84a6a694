"""Works out which CPUs jobs get, and how many slot CPUs the node offers for them.

A slot CPU is what HTCondor counts in NUM_CPUS. The class Capacity explains units and shares. The shared slot is the one
that the option shared_cores adds; see shared_slot.py.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, zip_longest

from .. import cpulist
from ..placement.layout import Layout
from ..topology.model import Cpus, Topology
from .errors import PlanError
from .options import OVERSUBSCRIPTION_HINT, Options
from .site import Site, SlotType
from .slot_types import cpus_of_slots, lacks_more_than_rounding


@dataclass(frozen=True)
class Capacity:
    """A Capacity holds the CPUs that jobs may use, and the number of slot CPUs that the startd offers for them.

    A unit is what the node counts and hands out: a hardware thread, or a whole core. A share is one slot CPU's part of
    a unit, so a unit has several shares only on an oversubscribed node.
    """

    cpus: Cpus
    whole_cores: bool  # If this is true, a unit is a core, and otherwise a thread.
    factor: Fraction  # slot CPUs per unit
    num_cpus: int
    # These are the shared slot's CPUs, which are among `cpus` and have a factor of their own.
    shared: Cpus = frozenset()
    shared_factor: Fraction = Fraction(1)

    @property
    def ordinary(self) -> Cpus:
        """Returns the CPUs for jobs that do not run in the shared slot."""
        return self.cpus - self.shared

    @property
    def is_oversubscribed(self) -> bool:
        """Returns whether the node has a factor above 1, or a shared slot.

        A factor that follows the site's NUM_CPUS is rounded down, so a site's 48 slot CPUs on 32 units do not count.
        """
        return self.factor > 1 or bool(self.shared)

    @property
    def shares_per_unit(self) -> int:
        return max(1, math.floor(self.factor))

    def units(self, topology: Topology) -> list[Cpus]:
        """Returns the CPUs of each unit."""
        return _units(topology, self.cpus, self.whole_cores)

    def irregular_unit_sizes(self, topology: Topology) -> dict[int, int]:
        """Returns the units whose number of shares differs from `shares_per_unit`, each with its own number.

        A unit is named by its lowest CPU. Such units come from the shared slot's own factor, or from a factor that is
        not a whole number. At a factor of 1.5, for example, `shares_per_unit` is 1 and every second unit has 2 shares.
        """
        cpus, factor = (self.shared, self.shared_factor) if self.shared else (self.cpus, max(self.factor, Fraction(1)))
        sizes = Layout(topology, cpus, self.whole_cores).sizes_for(factor)
        return {unit: size for unit, size in sizes.items() if size != self.shares_per_unit}


def capacity_of(topology: Topology, options: Options, site: Site, warnings: list[str]) -> Capacity:
    """Returns the node's capacity under these options, and appends to `warnings` what the admin should know.

    Raises PlanError if the options leave nothing for jobs, or do not fit together.
    """
    cpus = (topology.allowed & topology.online) - topology.isolated
    if not cpus:
        raise PlanError("state", "present", "every CPU that HTCondor may use is isolated; allow it others")
    whole_cores = not _counts_threads(topology, cpus, options, site)
    cpus -= _reserved_cpus(topology, cpus, options, warnings)
    units = _units(topology, cpus, whole_cores)
    if not units:
        raise PlanError("count_hyperthreads", False, "no whole core is left for jobs; count threads, or reserve fewer")
    counted = frozenset().union(*units)
    if counted != cpus:
        warnings.append(
            f"CPUs {cpulist.render(cpus - counted)} are not counted: "
            "jobs get whole cores, and another thread of their core is reserved, isolated or not allowed"
        )
    wanted = _units_wanted(options, site, len(units))
    # Only the service can keep jobs off the spare CPUs. The other modes just offer fewer slot CPUs.
    spare = (
        _kept_for_the_system(topology, units, len(units) - wanted, site)
        if options.affinity == "wrapper"
        else frozenset()
    )
    return _with_slot_cpus(topology, options, site, counted - spare, whole_cores, wanted, warnings)


def _with_slot_cpus(
    topology: Topology, options: Options, site: Site, cpus: Cpus, whole_cores: bool, units: int, warnings: list[str]
) -> Capacity:
    """Returns the capacity of these CPUs, with as many slot CPUs as the options or the site call for.

    The option shared_cores decides first, then oversubscription, then the site's NUM_CPUS. Without any of them, each of
    the `units` is one slot CPU. Raises PlanError for an oversubscription that cannot work.
    """
    if options.shared_cores and options.affinity == "wrapper":
        return _with_shared_cores(topology, options, cpus, whole_cores)
    if options.oversubscription is None and site.num_cpus is not None:
        return _following_the_site(site, site.num_cpus, options, cpus, whole_cores, units, warnings)
    factor = options.oversubscription or Fraction(1)
    if factor < 1 and options.affinity in ("wrapper", "static"):
        raise PlanError("oversubscription", float(factor), f"write 1 or more; {OVERSUBSCRIPTION_HINT}")
    if factor.denominator > 1 and options.affinity == "static":
        remedy = "affinity static needs a whole number; round it, or choose wrapper"
        raise PlanError("oversubscription", float(factor), remedy)
    if units * factor < 1:
        raise PlanError("oversubscription", float(factor), "that leaves no slot CPU; raise it")
    return Capacity(cpus, whole_cores, factor, math.floor(units * factor))


def leaves_size_to_site(options: Options) -> bool:
    """Returns whether oversubscription, count_hyperthreads, reserved_cpus and reserved_cores are all unset."""
    return (
        options.oversubscription is None
        and options.count_hyperthreads is None
        and not options.reserved_cpus
        and not options.reserved_cores
    )


def spans_the_machine(slot_type: SlotType, cpus: int, units: int) -> bool:
    """Returns whether this slot type, whose slots have `cpus` slot CPUs, is a site's own whole-machine slot.

    Such a type has just one slot, which is static and not for backfill. That slot has as many slot CPUs as the node has
    `units`, and the node has more than one. A site that has such a slot beside others offers every CPU twice.
    """
    return cpus == units > 1 and slot_type.count == 1 and not slot_type.partitionable and not slot_type.backfill


def _units_wanted(options: Options, site: Site, units: int) -> int:
    """Returns how many of the units are for jobs, which is normally all of them.

    With cpu_count measured, a site that offers fewer CPUs than it has is taken to keep the others for the system.
    """
    keeps_some = site.num_cpus and site.num_cpus < (site.detected_cpus or units) and options.cpu_count == "measured"
    return min(site.num_cpus or units, units) if keeps_some else units


def _kept_for_the_system(topology: Topology, units: list[Cpus], count: int, site: Site) -> Cpus:
    """Chooses `count` units to leave to the system, and returns their CPUs.

    Units outside the site's SLOT<N>_CPU_AFFINITY lists are chosen first. Among equals the NUMA nodes take turns, and
    each gives up its cores' second threads before their first.
    """
    listed = frozenset().union(*site.cpu_lists.values())
    first_threads = set(map(min, topology.cores))
    by_node = [[unit for unit in units if min(unit) in node] for node in topology.numa_domains]
    by_node = [sorted(each, key=lambda unit: min(unit) in first_threads) for each in by_node]
    in_turn = sorted(filter(None, chain(*zip_longest(*by_node))), key=lambda unit: unit <= listed)
    return frozenset().union(*in_turn[:count])


def _slot_cpus_usable_at_once(site: Site, offered: int, units: int) -> int:
    """Returns how many of the `offered` slot CPUs, which are the site's NUM_CPUS, can be in use at once.

    That is fewer if the site's slots leave some of them out, or offer the same CPUs twice. For example, eight slots of
    one CPU and a whole-machine slot of eight offer 16 slot CPUs on 8 units, and the result is 8.
    """
    slots = [(each, cpus) for each, cpus in cpus_of_slots(site.own_slot_types, offered) if not each.backfill]
    sizes = [cpus for each, cpus in slots if not spans_the_machine(each, cpus, units)] or [units]
    falls_short = sum(sizes) == units or lacks_more_than_rounding(sizes, offered)
    return sum(sizes) if slots and falls_short else offered


def _with_shared_cores(topology: Topology, options: Options, cpus: Cpus, whole_cores: bool) -> Capacity:
    """Returns a capacity in which the last cores are shared, and only those are oversubscribed.

    Taking the last cores spares the other NUMA nodes, and a hybrid chip's fast cores.
    """
    count, factor = options.shared_cores, options.oversubscription
    cores = [core for node in topology.numa_domains for core in topology.cores if core <= node & cpus]
    if factor is None or factor <= 1:
        remedy = "set oversubscription too, to the number of jobs that may share each of their CPUs, such as 4"
        raise PlanError("shared_cores", count, remedy)
    if count >= len(cores):
        remedy = f"leave one of the {len(cores)} whole cores for other jobs, or drop this to oversubscribe them all"
        raise PlanError("shared_cores", count, remedy)
    shared = frozenset().union(*cores[-count:])
    ordinary_units, shared_units = (len(_units(topology, part, whole_cores)) for part in (cpus - shared, shared))
    return Capacity(cpus, whole_cores, Fraction(1), ordinary_units + math.floor(shared_units * factor), shared, factor)


def _following_the_site(
    site: Site, offered: int, options: Options, cpus: Cpus, whole_cores: bool, units: int, warnings: list[str]
) -> Capacity:
    """Returns a capacity that follows the site's own NUM_CPUS, which is `offered`.

    If an option such as reserved_cores changes the number of units, the count is adjusted. Take a node with 32 detected
    CPUs, of which 28 are left as units. A NUM_CPUS of 64 keeps its ratio and becomes 56. One below 32 is only capped,
    so 24 stays 24 and 30 becomes 28.

    With affinity wrapper or static, it appends to `warnings` if some units would carry more jobs than others.
    """
    in_use = _slot_cpus_usable_at_once(site, offered, units)
    if not leaves_size_to_site(options):
        ratio = Fraction(offered, site.detected_cpus or offered)
        in_use = offered = math.floor(units * ratio) if ratio >= 1 else min(offered, units)
    if in_use > units and in_use % units and options.affinity in ("wrapper", "static"):
        warnings.append(
            f"{in_use} slot CPUs do not divide over {units} {'cores' if whole_cores else 'CPUs'}, "
            "so on a full node some carry one job more than others; set execute_node_oversubscription to even that out"
        )
    return Capacity(cpus, whole_cores, Fraction(max(1, in_use // units)), offered)


def _counts_threads(topology: Topology, cpus: Cpus, options: Options, site: Site) -> bool:
    """Returns whether the node hands out hardware threads, and not whole cores.

    The option count_hyperthreads decides if it is set, and otherwise the site's COUNT_HYPERTHREAD_CPUS does. But on a
    machine with hyperthreads, a site's NUM_CPUS of no more than the number of cores is taken to mean cores. The site's
    NUM_CPUS plays no part if oversubscription is set and cpu_count is detected.
    """
    if options.count_hyperthreads is not None:
        return options.count_hyperthreads
    if (
        site.num_cpus is None
        or not site.count_hyperthreads
        or (options.oversubscription and options.cpu_count == "detected")
    ):
        return site.count_hyperthreads
    # A site that offers no more CPUs than it has cores means cores: handing out threads would idle half the machine.
    return site.num_cpus > len(_units(topology, cpus, whole_cores=True)) or topology.threads_per_core == 1


def _units(topology: Topology, cpus: Cpus, whole_cores: bool) -> list[Cpus]:
    """Returns the CPUs of each whole core, or of each single thread, within `cpus`."""
    if whole_cores:
        return [core for core in topology.cores if core <= cpus]
    return [frozenset([cpu]) for cpu in sorted(cpus)]


def _reserved_cpus(topology: Topology, usable: Cpus, options: Options, warnings: list[str]) -> Cpus:
    """Returns the CPUs that reserved_cpus or reserved_cores keeps from jobs.

    Reserved cores are taken from the NUMA nodes in turn. Raises PlanError if the reservation does not fit the node.
    """
    listed = cpulist.render(options.reserved_cpus)
    if options.reserved_cpus and options.reserved_cores:
        raise PlanError("reserved_cores", options.reserved_cores, f"reserved_cpus is set too ({listed}); keep one")
    if options.reserved_cores:
        by_node = [[core for core in topology.cores if core & node & usable] for node in topology.numa_domains]
        in_turn = [core for core in chain(*zip_longest(*by_node)) if core]
        if options.reserved_cores >= len(in_turn):
            raise PlanError("reserved_cores", options.reserved_cores, f"leave one of the {len(in_turn)} cores for jobs")
        return frozenset().union(*in_turn[: options.reserved_cores])
    online = cpulist.render(topology.online)
    if max(options.reserved_cpus, default=0) > max(topology.online):
        raise PlanError("reserved_cpus", listed, f"this node has CPUs {online}; name only those")
    if usable <= options.reserved_cpus:
        raise PlanError("reserved_cpus", listed, f"leave one of CPUs {cpulist.render(usable)} for jobs")
    if offline := options.reserved_cpus - topology.online:
        warnings.append(f"reserved CPUs {cpulist.render(offline)} are offline")
    return options.reserved_cpus
