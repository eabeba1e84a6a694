"""Works out the slots' sizes from SLOT_TYPE_<N> as a startd does, and whether they fit.

A startd exits if its slot types do not fit the machine, so the plan must refuse them first.

A slot type gives each resource as a number, a fraction or `auto`. Slots with `auto` divide what the others leave.
Backfill slots draw on a second copy of the machine's resources.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from .errors import PlanError
from .site import Site, SlotType

_NAMES = {"cpus": ("cpus",), "memory": ("ram", "memory"), "disk": ("disk",), "swap": ("swap", "virtualmemory")}
_REMEDY = "choose another layout, or change SLOT_TYPE_<N>"


def cpus_of_slots(types: Sequence[SlotType], num_cpus: int) -> list[tuple[SlotType, int]]:
    """Returns the type and the number of CPUs of each slot, and raises PlanError if `num_cpus` is too few."""
    wanted = {each: _rounded_down(_amount(each, "cpus", num_cpus)) for each in types}
    automatic = {}
    for backfill in (False, True):
        fixed, auto_slots = _fixed_amount_and_auto_slots(
            {each: cpus for each, cpus in wanted.items() if each.backfill == backfill}
        )
        if fixed + auto_slots > num_cpus:
            need = f"the site's slot types need {fixed + auto_slots:.0f} CPUs and NUM_CPUS would be {num_cpus}"
            raise PlanError("slots", "keep", f"{need}; {_REMEDY}")
        automatic[backfill] = int(num_cpus - fixed) // max(auto_slots, 1)
    return [(each, wanted[each] or automatic[each.backfill]) for each in types for _ in range(each.count)]


def lacks_more_than_rounding(sizes: Sequence[int], total: int) -> bool:
    """Returns whether slots of these sizes fall further short of `total` than rounding explains.

    For example, three slots of a third each have 63 of 64 CPUs, and rounding explains that.
    """
    return sum(sizes) + sum(size > 1 for size in sizes) < total


def require_memory_and_disk(types: Sequence[SlotType], site: Site, layout: str) -> None:
    """Raises PlanError if the slots need more memory, disk or swap than the node has.

    Backfill slots are counted apart, since they have their own copy of each resource.
    """
    for pool in ([each for each in types if each.backfill == backfill] for backfill in (False, True)):
        count = sum(each.count for each in pool)
        if site.memory_mb is not None:
            fixed, auto_slots = _fixed_amount_and_auto_slots(
                {each: _rounded_down(_amount(each, "memory", site.memory_mb)) for each in pool}
            )
            if fixed + auto_slots > site.memory_mb:
                need = f"the {count} slots would need {fixed + auto_slots:.0f} MB, and MEMORY is {site.memory_mb}"
                raise PlanError("slots", layout, f"{need}; offer fewer slot CPUs, {_REMEDY}")
        for resource in ("disk", "swap") if site.slots_share_a_disk else ("swap",):
            parts = {each: _amount(each, resource, 1) for each in pool}
            fixed, _ = _fixed_amount_and_auto_slots({each: part for each, part in parts.items() if part and part <= 1})
            if fixed > 1.001:
                need = f"the {count} slots would need {fixed:.0%} of the {resource}"
                raise PlanError("slots", layout, f"{need}; offer fewer slot CPUs, {_REMEDY}")


def _fixed_amount_and_auto_slots(amounts: Mapping[SlotType, float | None]) -> tuple[float, int]:
    """Returns the amount that the slots of a fixed size take, and the number of slots that share the rest."""
    fixed = sum(each.count * amount for each, amount in amounts.items() if amount)
    return fixed, sum(each.count for each, amount in amounts.items() if not amount)


def _rounded_down(amount: float | None) -> int | None:
    """Returns the amount rounded down, but to no less than 1. None, for an automatic share, stays None."""
    return None if amount is None else max(1, math.floor(amount))


def _amount(slot_type: SlotType, resource: str, total: int) -> float | None:
    """Returns how much of a resource's `total` one slot of this type takes, or None for an automatic share."""
    text = slot_type.resources.lower()
    share = "auto"
    separator = next((each for each in ("\n", ",") if each in text), r"\s")
    for item in re.split(separator, text):
        name, is_named, value = (part.strip() for part in item.partition("="))
        if is_named and any(known.startswith(name) for known in _NAMES[resource]):
            share = value
            break
        if name and not is_named:
            share = name
    match = re.match(r"([0-9]*\.?[0-9]+)\s*(?:(%)|/\s*([1-9][0-9.]*))?", share)
    if not match:
        return None
    number, percent_sign, denominator = match.groups()
    if percent_sign:
        return total * float(number) / 100
    return total * float(number) / (float(denominator) if denominator else total)
