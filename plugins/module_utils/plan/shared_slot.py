"""The slot of the shared cores, for jobs with `+CpuPlacement = "shared"`, and the policy that keeps the kinds apart."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..condor import extending
from ..topology.model import Topology
from . import slots
from .capacity import Capacity
from .errors import PlanError
from .options import Options
from .site import Site, SlotType

# It has no effect while the attribute is undefined, as it is until the startd has the slot.
POLICY: dict[str, str | int] = {
    "START": extending.start_only_if(
        "MY.CpuSharedSlot =?= undefined"
        ' || (MY.SlotID =?= MY.CpuSharedSlot) == ((TARGET.CpuPlacement == "shared") =?= true)'
    )
}
_EVERYTHING = re.compile(r"(cpus *= *)?(100 *%|1/1|auto)?", re.IGNORECASE)


def slot_types(topology: Topology, options: Options, site: Site, capacity: Capacity) -> list[SlotType]:
    """The ordinary slots, and last the shared one. Every slot CPU comes with the same memory."""
    if options.slots == "static":
        raise PlanError("slots", "static", "shared_cores needs partitionable slots; choose another layout")
    first, *others = site.slot_types
    is_plain = not others and first.count == 1 and first.partitionable and _EVERYTHING.fullmatch(first.resources)
    if options.slots == "keep" and not is_plain:
        mend = "the site has slot types of its own; set slots to partitionable to replace them"
        raise PlanError("shared_cores", options.shared_cores, mend)
    units, total = capacity.units(topology), capacity.num_cpus
    sizes = [sum(unit <= domain for unit in units) for domain in slots.domains(options.slots, topology, capacity)[:-1]]
    start = max(first.number, 1) if options.slots == "keep" else 1
    ordinary = [
        SlotType(number, 1, f"cpus={size}, memory={size}/{total}", partitionable=True)
        for number, size in enumerate(sizes, start)
    ]
    size = total - sum(sizes)
    part = f"{size}/{total}"
    # The last figure is its share of everything else, such as GPUs.
    resources = f"cpus={size}, memory={part}, disk={part}, swap={part}, 0%"
    return [*ordinary, replace(ordinary[-1], number=start + len(sizes), resources=resources)]


def inherited_policy(types: Sequence[SlotType], site: Site) -> dict[str, str | int]:
    """What the site has set for its one slot type holds for the shared slot too."""
    theirs, shared = (f"SLOT_TYPE_{each.number}_" for each in (types[0], types[-1]))
    return {knob.replace(theirs, shared): f"$({knob})" for knob in site.spellings if knob.startswith(theirs)}
