"""The configuration that sends a job through the wrapper, and keeps the wrapper's faults away from the job.

All of it builds on what the site's files say at the moment when HTCondor reads them, so it is read after those.
"""

from __future__ import annotations

from .. import paths

SELF_TEST_SECONDS = 10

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
"""


def config(on_pin_failure: str) -> str:
    return _TEMPLATE.format(
        wrapper=paths.WRAPPER,
        self_test=paths.SELF_TEST,
        counts=paths.COUNTS_JOB,
        docker=paths.DOCKER,
        on_pin_failure=on_pin_failure,
        period=SELF_TEST_SECONDS,
    )
