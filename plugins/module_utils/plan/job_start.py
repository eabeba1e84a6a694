"""The configuration that sends a job through the wrapper, and keeps the wrapper's faults away from the job.

All of it builds on what the site's files say at the moment when HTCondor reads them, so it is read after those.
"""

from __future__ import annotations

from collections.abc import Iterable

from .. import paths
from .spellings import plain

SELF_TEST_SECONDS = 10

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
# Each starter tests the wrapper. If that fails, its job starts as it would without this file.
COREPIN_WRAPPER = {wrapper}
if $(IsStarter)
  COREPIN_WRAPPER =
  # setsid hides the test's exit status, which could otherwise stop the starter.
  include ifexist command : /usr/bin/setsid --fork {self_test} starter {on_pin_failure} $(USER_JOB_WRAPPER)
  # Docker jobs have no wrapper. They get their CPUs from a stand-in for the site's DOCKER.
  include ifexist command : /usr/bin/setsid --fork {docker} --self-test $(DOCKER)
endif
if defined COREPIN_DOCKER
  DOCKER = $(COREPIN_DOCKER)
  if defined STARTER.DOCKER
    STARTER.DOCKER = $(COREPIN_DOCKER)
  endif
endif
if defined COREPIN_WRAPPER
  USER_JOB_WRAPPER = $(COREPIN_WRAPPER)
  if defined STARTER.USER_JOB_WRAPPER
    STARTER.USER_JOB_WRAPPER = $(COREPIN_WRAPPER)
  endif
  # Our wrapper learns the site's from a variable that a submit file cannot set, and then removes that variable.
  ENVIRONMENT_FOR_AssignedMemory = _CONDOR_AssignedMemory
  ENVIRONMENT_VALUE_FOR_UnassignedMemory = corepin:$(COREPIN_SITE_WRAPPER)
endif

# The node takes no jobs while none could start on it, and holds a job whose own program cannot be run.
STARTD_CRON_COREPIN_TEST_EXECUTABLE = {self_test}
STARTD_CRON_COREPIN_TEST_ARGS = startd {on_pin_failure} $(BIN)
STARTD_CRON_COREPIN_TEST_PERIOD = {period}
# The counts of jobs and free CPUs. With no load, it keeps none of the site's cron jobs from running.
STARTD_CRON_COREPIN_COUNTS_EXECUTABLE = {counts}
STARTD_CRON_COREPIN_COUNTS_ARGS = $(BIN)
STARTD_CRON_COREPIN_COUNTS_MODE = WaitForExit
STARTD_CRON_COREPIN_COUNTS_PERIOD = {period}
STARTD_CRON_COREPIN_COUNTS_JOB_LOAD = 0.0
COREPIN_OPEN = MY.CorepinClosed =!= true{and_ready} $(COREPIN_SHARED_JOBS)
COREPIN_CANNOT_RUN = {cannot_run}
"""


def config(on_pin_failure: str, spellings: Iterable[str] = ()) -> str:
    fixed = _TEMPLATE.format(
        wrapper=paths.WRAPPER,
        self_test=paths.SELF_TEST,
        counts=paths.COUNTS_JOB,
        docker=paths.DOCKER,
        on_pin_failure=on_pin_failure,
        period=SELF_TEST_SECONDS,
        and_ready=" && MY.CpuPinningReady =?= true" * (on_pin_failure == "refuse"),
        cannot_run=_CANNOT_RUN,
    )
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
