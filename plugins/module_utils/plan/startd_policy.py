"""What we add to the startd's policy: it holds a job whose program cannot be run, and heeds `refuse`."""

from __future__ import annotations

from collections.abc import Iterable

from ..condor import extending

# Each knob's value for a job that cannot be run.
_HOLD = {
    "WANT_SUSPEND": "false",  # or PREEMPT would not be looked at
    "PREEMPT": "true",
    "MAXJOBRETIREMENTTIME": "-1",  # unlike 0, this ends a peaceful retirement too
    "WANT_HOLD": "true",
    "WANT_HOLD_REASON": "MY.CorepinCannotRun",
    "WANT_HOLD_SUBCODE": "MY.CorepinCannotRunErrno",
}
# A knob that a job's start relies on still has our part while its value has this word.
MARKS = {
    "STARTD_CRON_JOBLIST": "COREPIN_ATTRIBUTES",
    "START": "CpuPinningReady",
    **dict.fromkeys(_HOLD, "CorepinCannotRun"),
}


def config(on_pin_failure: str, slot_types: Iterable[int]) -> str:
    policy = {knob: f"ifThenElse(isString(MY.CorepinCannotRun), {value}, ($({knob})))" for knob, value in _HOLD.items()}
    if on_pin_failure == "refuse":
        # A node that refuses every job must stop taking them, or it would swallow the queue.
        policy["START"] = extending.start_only_if("MY.CpuPinningReady =?= true")
    return extending.policy(policy, slot_types)
