"""Lets static slots run whole-machine jobs, through one more slot that spans the node.

A policy keeps that big slot and the small ones from running jobs at the same time. The big slot is a backfill slot,
which has its own copy of the machine's resources, so NUM_CPUS and MEMORY stay true.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..condor import extending
from .errors import PlanError
from .options import Options
from .site import SlotType
from .slots import Slot

_IS_BIG = "SlotID =?= WholeMachineSlot"
_WANTS_BIG = "TARGET.RequiresWholeMachine =?= true"
_BIG_WAITS = f"{_IS_BIG} && SmallSlotsClaimed"
_SMALL_YIELDS = f"!({_IS_BIG}) && WholeMachineClaimed"


def mode(options: Options, types: Sequence[SlotType]) -> str:
    """Returns how whole-machine jobs get the node: "wait", "suspend", "preempt" or "off".

    The default is "wait" in our own static layout with cpu_count measured. Elsewhere it is "off", since a site's layout
    is not changed unasked. A partitionable slot makes it "off" whatever the option says.

    Raises PlanError if the option turns a mode on for static slots while cpu_count is detected.
    """
    if options.whole_machine is None:
        return "wait" if options.slots == "static" and options.cpu_count == "measured" else "off"
    if options.whole_machine == "off" or any(each.partitionable for each in types):
        return "off"
    if options.cpu_count == "detected":
        remedy = "this needs a fixed number of slots, which cpu_count detected does not give; choose cpu_count measured"
        raise PlanError("whole_machine", options.whole_machine, remedy)
    return options.whole_machine


def with_whole_machine_slot(types: Sequence[SlotType]) -> list[SlotType]:
    """Returns these slot types, followed by the type of the slot that spans the node."""
    # Type 0 is what NUM_SLOTS gives, and only while there is no other type.
    small = [each if each.number else replace(each, number=1, resources="auto") for each in types]
    return [*small, SlotType(small[-1].number + 1, 1, "100%", backfill=True)]


def attributes(slots: Sequence[Slot]) -> dict[str, str | int]:
    """Returns the slot attributes on which `policy` relies, or none if there is no whole-machine slot."""
    if not slots[-1].whole_machine:
        return {}
    states = ",".join(f"slot{number}_State" for number in range(1, len(slots)))
    return {
        "WholeMachineSlot": len(slots),
        "WholeMachineClaimed": f'slot{len(slots)}_State =?= "Claimed"',
        "SmallSlotsClaimed": f'anyCompare("is", {{{states}}}, "Claimed")',
    }


def policy(chosen: str) -> dict[str, str | int]:
    """Returns the startd's policy for the `chosen` mode.

    With "wait", the whole-machine job is suspended until the small jobs have ended. With "suspend" the small jobs are
    suspended for it, and with "preempt" they are evicted. Each expression extends the site's own, and has no effect
    while the `attributes` are undefined.
    """
    pauses = f"(({_SMALL_YIELDS if chosen == 'suspend' else _BIG_WAITS}) =?= true)"
    small_admits = f"WholeMachineSlot =?= undefined || !({_WANTS_BIG} || WholeMachineClaimed)"
    admits = f"ifThenElse({_IS_BIG}, {_WANTS_BIG}, {small_admits})"
    settings: dict[str, str | int] = {
        "STARTD_SLOT_ATTRS": "$(STARTD_SLOT_ATTRS) State",
        "START": extending.start_only_if(admits),
        "WANT_SUSPEND": f"{pauses} || ($(WANT_SUSPEND))",
        "SUSPEND": f"{pauses} || ($(SUSPEND))",
        "CONTINUE": f"!{pauses} && ($(CONTINUE))",
    }
    if chosen == "preempt":
        # The startd evaluates PREEMPT only where WANT_SUSPEND is false.
        yields = f"(({_SMALL_YIELDS}) =?= true)"
        settings["WANT_SUSPEND"] = f"!{yields} && ({settings['WANT_SUSPEND']})"
        settings["PREEMPT"] = f"{yields} || ($(PREEMPT))"
    return settings
