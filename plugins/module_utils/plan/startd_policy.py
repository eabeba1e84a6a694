"""What we add to the startd's policy, so that it holds a job whose program cannot be run."""

from __future__ import annotations

from collections.abc import Iterable

from .spellings import plain

# The machine and the time tie the report to this run, so that a job that is released can run.
_CANNOT_RUN = "(TARGET.ChirpCannotRunOn =?= MY.Machine && TARGET.ChirpCannotRunAt >= MY.JobStart) =?= true"
# Each knob's value for such a job, and its default.
_HOLD = {
    "WANT_SUSPEND": ("false", "false"),  # or PREEMPT would not be looked at
    "PREEMPT": ("true", "false"),
    "MAXJOBRETIREMENTTIME": ("0", "0"),
    "WANT_HOLD": ("true", "false"),
    "WANT_HOLD_REASON": ("TARGET.ChirpCannotRun", "undefined"),
    "WANT_HOLD_SUBCODE": ("TARGET.ChirpCannotRunErrno", "0"),
}
EXTENDED = ("STARTD_CRON_JOBLIST", "START", *_HOLD)


_TEMPLATE = """\
COREPIN_OPEN = MY.CorepinClosed =!= true{and_ready} $(COREPIN_SHARED_JOBS)
COREPIN_CANNOT_RUN = {cannot_run}
"""


def config(on_pin_failure: str, spellings: Iterable[str] = ()) -> str:
    and_ready = " && MY.CpuPinningReady =?= true" * (on_pin_failure == "refuse")
    fixed = _TEMPLATE.format(and_ready=and_ready, cannot_run=_CANNOT_RUN)
    others = (f"if defined {knob}\n  {_extension(knob)}\nendif\n" for knob in spellings if plain(knob) in EXTENDED)
    return "".join([fixed, *(f"{_extension(knob)}\n" for knob in EXTENDED), *others])


def is_extended(value: str) -> bool:
    """Whether the value of one of those knobs still has our part."""
    return any(mark in value for mark in ("ChirpCannotRunOn", "CorepinClosed", "COREPIN_TEST"))


def _extension(spelling: str) -> str:
    knob = plain(spelling)
    if knob in _HOLD:
        value, default = _HOLD[knob]
        return f"{spelling} = ifThenElse($(COREPIN_CANNOT_RUN), {value}, $({spelling}:{default}))"
    if knob == "START":
        return f"{spelling} = ($({spelling})) && $(COREPIN_OPEN)"
    return f"{spelling} = $({spelling}) COREPIN_TEST COREPIN_COUNTS"
