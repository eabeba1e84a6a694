"""Has HTCondor evaluate the admin's memory limits, since a starter crashes on a limit that gives no number."""

from __future__ import annotations

import re
from contextlib import suppress

from ..condor import startd
from ..condor.classad import Ad
from ..condor.config import Config
from ..condor.tools import CondorError
from ..plan.errors import PlanError
from ..plan.planner import Settings

_OPTIONS = {
    "CGROUP_HARD_MEMORY_LIMIT_EXPR": "cgroup_memory_hard_limit",
    "CGROUP_LOW_MEMORY_LIMIT": "cgroup_memory_low_limit",
}
# Every slot and every job has these attributes. The values are those of an ordinary slot and job.
_SLOT = {
    **dict.fromkeys(("Memory", "TotalSlotMemory"), 2048),
    **dict.fromkeys(("TotalMemory", "DetectedMemory"), 65536),
    **dict.fromkeys(("Cpus", "TotalSlotCpus", "SlotID", "SlotTypeID"), 1),
    **dict.fromkeys(("TotalCpus", "DetectedCpus", "TotalSlots"), 32),
    **dict.fromkeys(("Disk", "TotalDisk", "TotalSlotDisk", "VirtualMemory", "TotalVirtualMemory"), 1 << 20),
}
_JOB = {"RequestMemory": 2048, "MemoryProvisioned": 2048, "RequestCpus": 1, "RequestDisk": 1 << 20, "JobUniverse": 5}


def require_numbers(settings: Settings, config: Config) -> None:
    """Raises PlanError if a memory limit among the settings does not evaluate to a number."""
    for knob, option in _OPTIONS.items():
        if knob in settings and not _gives_a_number(str(settings[knob]), settings, config):
            cause = "HTCondor gets no number of MiB from it, so every starter would crash"
            raise PlanError(option, settings[knob], f"{cause}; check the names in it, as in 'Memory * 1.25'")


def _gives_a_number(expression: str, settings: Settings, config: Config) -> bool:
    """Returns whether the expression evaluates to a number for an ordinary slot and job."""
    advertised = _advertised(re.findall(r"\b[A-Za-z_]\w*", expression), settings, config)
    slot, job = ("; ".join(f"{name} = {value}" for name, value in ad.items()) for ad in (advertised | _SLOT, _JOB))
    try:
        config.evaluate(f"[{job}; {slot}; MY = [{slot}]; TARGET = [{job}]; Limit = {expression}].Limit")
    except CondorError:
        return False
    return True


def _advertised(names: list[str], settings: Settings, config: Config) -> dict[str, object]:
    """Returns the values of those `names` that our settings, the site or the running startd put in a slot's ad."""
    listed = {name.lower() for name in config.words("STARTD_ATTRS")}
    planned = {name.lower(): value for name, value in settings.items() if name.startswith("Cpu")}
    live = Ad()
    with suppress(CondorError):
        live = next(iter(startd.slot_ads(config.get("STARTD_ADDRESS_FILE"), ["Name", *names])), live)
    configured = {name: config.get(name) for name in names if name.lower() in listed}
    values = {name: planned.get(name.lower()) or configured.get(name) or live.raw(name) for name in names}
    return {name: value for name, value in values.items() if value}
