"""Writes the configuration that sends each job through our wrapper, for as long as the wrapper works.

These lines build on what the site's files have set, so HTCondor must read them after those files.
"""

from __future__ import annotations

from collections.abc import Collection

from .. import paths
from ..condor import chirp, extending
from ..condor.spellings import with_prefixes

CRON_JOB = "COREPIN_ATTRIBUTES"
# If one of these knobs lacks its word, a file of the site's has replaced what we added to it.
MARKS = {"STARTD_CRON_JOBLIST": CRON_JOB, "START": "CpuPinningReady"}

_TEMPLATE = """\
# Each starter decides whether to use our wrapper, which pins the job and then runs the site's wrapper or the job.
COREPIN_WRAPPER = {wrapper}
if $(IsStarter)
  # The service keeps ready.conf only while our programs work. The local universe and `corepin off` do without them.
  include ifexist : {switched_off}
  COREPIN_WRAPPER =
  COREPIN_IS_WANTED = "$(COREPIN_OFF)$ENV(_condor_EXECUTE:)$ENV(COREPIN_SITE_ONLY:)" == ""
  if $INT(COREPIN_IS_WANTED)
{while_unready}    include ifexist : {ready}
  endif
  # A job whose program our wrapper could not run starts once more without it, so that HTCondor holds it.
  if defined COREPIN_AWAITS_SECOND_START
    include ifexist command : {second_start} $(BIN)
  endif
  if defined NAMED_CHROOT
    COREPIN_WRAPPER =
    COREPIN_WHY_NOT = the site has a NAMED_CHROOT
  endif
  # The script allows ours unless the site's wrapper is missing or pins jobs. setsid keeps its errors from the starter.
  if defined USER_JOB_WRAPPER
    COREPIN_MAY_WRAP =
    include ifexist command : /usr/bin/setsid --fork {site_wrapper} $(USER_JOB_WRAPPER)
    if ! defined COREPIN_MAY_WRAP
      COREPIN_WRAPPER =
    endif
  endif
endif
if defined COREPIN_WRAPPER
{use_wrapper}
  # Our wrapper learns the site's from a variable that a submit file cannot set, and then removes that variable.
  ENVIRONMENT_FOR_AssignedMemory = _CONDOR_AssignedMemory
  ENVIRONMENT_VALUE_FOR_UnassignedMemory = corepin:$(COREPIN_SITE_WRAPPER)
endif
if defined COREPIN_DOCKER
  # Docker jobs have no wrapper. They get their CPUs from a script that then runs the site's DOCKER.
  if defined DOCKER
{use_docker}
  endif
endif
# The job's placement, or that pinning was off, gets into its history, and takes nothing from what the job may send.
COREPIN_TELLS_HISTORY = "$(COREPIN_DOCKER)$(COREPIN_OFF)" != ""
if $INT(COREPIN_TELLS_HISTORY)
{allow_names}
{allow_more}
endif
# A starter takes on its job's stack_size, and needs over 256 KiB to run any wrapper. A startd reads this as it starts.
JOB_EXECUTION_TRANSFORM_COREPIN_STACK @=end
  REQUIREMENTS StackSize > 0 && StackSize < 524288
  SET StackSize 524288
@end
{use_transform}

# This cron job copies the service's counts and faults into the slots' ads. With no load, it delays none of the site's.
STARTD_CRON_{cron_job}_EXECUTABLE = {attributes}
STARTD_CRON_{cron_job}_ARGS = $(BIN)
STARTD_CRON_{cron_job}_MODE = WaitForExit
STARTD_CRON_{cron_job}_PERIOD = 10
STARTD_CRON_{cron_job}_JOB_LOAD = 0.0
{run_cron_job}
CorepinClosed = {closed}
{advertise_closed}
"""
_WHILE_REFUSING = "\n# A node that refuses every job must stop taking them, or it would swallow the queue.\n"


def config(on_pin_failure: str, spellings: Collection[str]) -> str:
    """Returns the config lines that send each job through our wrapper.

    `spellings` has the prefixed names under which the site sets knobs, such as STARTER.USER_JOB_WRAPPER. Those would
    hide our plain knobs, so the lines set them too. If `on_pin_failure` is "refuse", the lines also keep the node from
    taking jobs while it cannot pin them.
    """

    def setting(knob: str, value: str, indent: str = "") -> str:
        """Returns the lines that set the knob, both plainly and with each daemon's prefix that the site uses."""
        return "\n".join(f"{indent}{name} = {value}" for name in with_prefixes(knob, spellings))

    refuses = on_pin_failure == "refuse"
    more_attributes = f"{chirp.OUR_ATTRIBUTES} + $(CHIRP_DELAYED_UPDATE_MAX_ATTRS:100)"
    text = _TEMPLATE.format(
        wrapper=paths.WRAPPER,
        while_unready=f"    COREPIN_WRAPPER = {paths.REQUEUE}\n" if refuses else "",
        switched_off=paths.SWITCHED_OFF,
        ready=paths.READY,
        second_start=paths.SECOND_START,
        site_wrapper=paths.SITE_WRAPPER_TEST,
        use_wrapper=setting("USER_JOB_WRAPPER", "$(COREPIN_WRAPPER)", "  "),
        use_docker=setting("DOCKER", "$(COREPIN_DOCKER)", "    "),
        allow_names=setting("CHIRP_DELAYED_UPDATE_PREFIX", f"$(CHIRP_DELAYED_UPDATE_PREFIX){chirp.OUR_PREFIX}", "  "),
        allow_more=setting("CHIRP_DELAYED_UPDATE_MAX_ATTRS", more_attributes, "  "),
        use_transform=setting("JOB_EXECUTION_TRANSFORM_NAMES", "$(JOB_EXECUTION_TRANSFORM_NAMES) COREPIN_STACK"),
        cron_job=CRON_JOB,
        attributes=paths.ATTRIBUTES_JOB,
        run_cron_job=setting("STARTD_CRON_JOBLIST", f"$(STARTD_CRON_JOBLIST) {CRON_JOB}"),
        closed="MY.CpuPinningReady =!= true && MY.CorepinOff =!= true" if refuses else "false",
        advertise_closed=setting("STARTD_ATTRS", "$(STARTD_ATTRS) CorepinClosed"),
    )
    if not refuses:
        return text
    start = extending.start_only_if("MY.CpuPinningReady =?= true || MY.CorepinOff =?= true")
    return text + _WHILE_REFUSING + extending.policy({"START": start}, spellings)
