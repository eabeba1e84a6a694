"""Keeps attributes, CPU lists and the service true to the running startd's slots until that startd restarts.

New slots take effect only with a restart. Until then, a holdover applies: a file with the values that fit the old
slots. It names the running startd's pid, so it lapses with the restart, whoever does that and whenever.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from .. import cpulist, paths
from ..condor import extending, spellings, two_readings
from ..plan import config_file, planner, shared_slot, whole_machine
from ..plan.capacity import Capacity, capacity_of
from ..plan.options import Options
from ..plan.planner import Plan
from ..plan.site import Site
from ..plan.slots import Slot
from ..topology.model import Topology
from .live import Startd


def sizing_of(capacity: Capacity, slots: Sequence[Slot]) -> dict[str, Any]:
    """Returns a record of a startd's CPUs and slots, which our config file stores for `in_force` in a later run."""
    return {
        "cpus": cpulist.render(capacity.cpus),
        "whole_cores": capacity.whole_cores,
        "factor": str(capacity.factor),
        "num_cpus": capacity.num_cpus,
        "slots": len(slots),
        "whole_machine": slots[-1].whole_machine,
        "domains": [cpulist.render(slot.domain or ()) for slot in slots] if any(slot.domain for slot in slots) else [],
        **(
            {"shared": cpulist.render(capacity.shared), "shared_factor": str(capacity.shared_factor)}
            if capacity.shared
            else {}
        ),
    }


def in_force(topology: Topology, startd: Startd, earlier_files: Iterable[str]) -> tuple[Capacity, list[Slot]]:
    """Returns the capacity and the slots with which the running startd was started.

    They come from the first text in `earlier_files` whose record fits the startd's ad, or else from the ad alone.
    """
    for found in filter(None, map(config_file.record_in, earlier_files)):
        with suppress(KeyError, TypeError, ValueError):  # The record may have been edited by hand.
            cpus = cpulist.parse(found["cpus"]) & topology.online
            is_for_this_startd = found.get("startd_pid", startd.process.pid) == startd.process.pid
            if (
                is_for_this_startd
                and cpus
                and (found["num_cpus"], found["slots"]) == (startd.num_cpus, len(startd.slots))
            ):
                slots = [*startd.slots[:-1], replace(startd.slots[-1], whole_machine=found["whole_machine"])]
                for index, domain in enumerate(found["domains"]):
                    slots[index] = replace(slots[index], domain=cpulist.parse(domain) & cpus or None)
                shared = cpulist.parse(found.get("shared", "")) & cpus, Fraction(found.get("shared_factor", 1))
                return Capacity(cpus, found["whole_cores"], Fraction(found["factor"]), startd.num_cpus, *shared), slots
    return capacity_of(topology, Options(), Site(num_cpus=startd.num_cpus), warnings=[]), startd.slots


def config(topology: Topology, options: Options, plan: Plan, held: tuple[Capacity, list[Slot]], pid: int) -> str:
    """Returns the holdover file, which gives the startd with this pid its old values, and any other the planned ones.

    `held` is the result of `in_force`. For pid 123, a knob X that differs gets its old value in COREPIN_123_X and its
    planned one in COREPIN_PLANNED_X. X itself becomes `$(COREPIN_$(PID)_X:$(COREPIN_PLANNED_X))`, so only process 123
    finds the old value. The CPU lists are read by the startd's starters, so they use $(PPID) in place of $(PID).
    """
    capacity, slots = held
    now = planner.attributes(topology, options, capacity, slots)
    planned = planner.attributes(topology, options, plan.capacity, plan.slots)
    settings: dict[str, object] = {}
    for reader, values in (
        ("PID", {**dict.fromkeys(planned, "undefined"), **now}),
        ("PPID", planner.slot_lists(topology, options, capacity, slots)),
    ):
        for knob, value in values.items():
            if value != plan.settings.get(knob):
                settings[f"COREPIN_{pid}_{knob}"] = value
                settings[f"COREPIN_PLANNED_{knob}"] = plan.settings.get(knob, "undefined" if knob in now else "")
                settings[knob] = f"$(COREPIN_$({reader})_{knob}:$(COREPIN_PLANNED_{knob}))"
    settings.update(spellings.repeated(settings, plan.settings))
    # A whole-machine or shared slot that the restart will remove needs its policy until then.
    if leaving := sorted(now.keys() - planned.keys()):
        settings["STARTD_ATTRS"] = " ".join(["$(STARTD_ATTRS)", *leaving])
        settings.update(shared_slot.POLICY if capacity.shared else whole_machine.policy("wait"))
    policy = extending.policy(config_file.policy_in(settings), plan.spellings)
    return config_file.header({**sizing_of(capacity, slots), "startd_pid": pid}) + config_file.lines(settings) + policy


def after_removal(plan: Plan, held: tuple[Capacity, list[Slot]], pid: int, own_file: str) -> dict[str, str]:
    """Returns the texts, by path, of the config files that must stay for a while after the collection is removed.

    A whole-machine or shared slot exists until the startd with this pid restarts, and these files keep ordinary jobs
    out of it until then. If the startd has no such slot, the result is empty. `held` is the result of `in_force`.
    """
    capacity, slots = held
    attributes = {"CpuSharedSlot": len(slots)} if capacity.shared else whole_machine.attributes(slots)
    if not attributes:
        return {}
    settings: dict[str, object] = {"STARTD_ATTRS": " ".join(["$(STARTD_ATTRS)", *attributes])}
    settings |= {**attributes, **(shared_slot.POLICY if capacity.shared else whole_machine.policy("wait"))}
    header = config_file.header({**sizing_of(capacity, slots), "startd_pid": pid})
    policy = extending.policy(config_file.policy_in(settings), plan.spellings)
    # Only the process with this pid can follow such a path, so the next startd includes nothing.
    include = f"include ifexist : /proc/self/task/{pid}/root{paths.HOLDOVER_CONFIG}"
    return {
        paths.HOLDOVER_CONFIG: header + config_file.lines(settings) + policy,
        own_file: header + two_readings.text(include, include, own_file, "COREPIN_READ_ONCE"),
    }
