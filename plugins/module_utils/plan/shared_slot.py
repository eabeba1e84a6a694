"""Plans the slot of the shared cores, and the policy that keeps it for jobs with `+CpuPlacement = "shared"`.

The shared cores are those that the option shared_cores sets apart. Only they are oversubscribed.
"""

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

# This policy has no effect while CpuSharedSlot is undefined, as it is until the startd has the slot.
POLICY: dict[str, str | int] = {
    "START": extending.start_only_if(
        "MY.CpuSharedSlot =?= undefined"
        ' || (MY.SlotID =?= MY.CpuSharedSlot) == ((TARGET.CpuPlacement == "shared") =?= true)'
    )
}
_EVERYTHING = re.compile(r"(cpus *= *)?(100 *%|1/1|auto)?", re.IGNORECASE)


def slot_types(topology: Topology, options: Options, site: Site, capacity: Capacity) -> list[SlotType]:
    """Returns the types of the ordinary slots, followed by the type of the shared slot.

    Every slot CPU comes with the same amount of memory. Raises PlanError for static slots, or if the site's slots are
    to be kept and are anything but one partitionable slot of the whole machine.
    """
    if options.slots == "static":
        raise PlanError("slots", "static", "shared_cores needs partitionable slots; choose another layout")
    first, *others = site.slot_types
    is_plain = not others and first.count == 1 and first.partitionable and _EVERYTHING.fullmatch(first.resources)
    if options.slots == "keep" and not is_plain:
        remedy = "the site has slot types of its own; set slots to partitionable to replace them"
        raise PlanError("shared_cores", options.shared_cores, remedy)
    units, total = capacity.units(topology), capacity.num_cpus
    sizes = [sum(unit <= domain for unit in units) for domain in slots.domains(options.slots, topology, capacity)[:-1]]
    start = max(first.number, 1) if options.slots == "keep" else 1
    ordinary = [
        SlotType(number, 1, f"cpus={size}, memory={size}/{total}", partitionable=True)
        for number, size in enumerate(sizes, start)
    ]
    size = total - sum(sizes)
    part = f"{size}/{total}"
    # The closing 0% is the shared slot's share of all other resources, such as GPUs.
    resources = f"cpus={size}, memory={part}, disk={part}, swap={part}, 0%"
    return [*ordinary, replace(ordinary[-1], number=start + len(sizes), resources=resources)]


def inherited_policy(types: Sequence[SlotType], site: Site) -> dict[str, str | int]:
    """Returns the settings that extend the policy of the site's only slot type to the shared slot.

    For example, if the site sets SLOT_TYPE_1_START and the shared slot has type 2, the result has
    `SLOT_TYPE_2_START = $(SLOT_TYPE_1_START)`.
    """
    site_prefix, shared_prefix = (f"SLOT_TYPE_{each.number}_" for each in (types[0], types[-1]))
    return {
        knob.replace(site_prefix, shared_prefix): f"$({knob})"
        for knob in site.spellings
        if knob.startswith(site_prefix)
    }
