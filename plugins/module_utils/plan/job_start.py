"""The configuration that sends a job through the wrapper, while the wrapper works.

It builds on what the site's files say at the moment when HTCondor reads them, so it is read after those.
"""

from __future__ import annotations

from .. import paths
from ..condor import chirp, extending

CRON_JOB = "COREPIN_ATTRIBUTES"

_TEMPLATE = """\
COREPIN_WRAPPER = {wrapper}
if $(IsStarter)
  COREPIN_WRAPPER =
  # The schedd sets the first variable for a local-universe job. The second is for asking what the site has set.
  COREPIN_IS_FOR_A_SLOT = "$ENV(_condor_EXECUTE:)$ENV(COREPIN_SITE_ONLY:)" == ""
  if $INT(COREPIN_IS_FOR_A_SLOT)
    COREPIN_WRAPPER = {unready}
    # The service keeps this file while the wrapper works. Without it, a job starts as it would without us.
    include ifexist : {ready}
  endif
  if defined NAMED_CHROOT
    COREPIN_WRAPPER =
    COREPIN_WHY_NOT = the site has a NAMED_CHROOT
  endif
  if defined USER_JOB_WRAPPER
    COREPIN_MAY_WRAP =
    # setsid hides the script's exit status, which could otherwise stop the starter.
    include ifexist command : /usr/bin/setsid --fork {site_wrapper} $(USER_JOB_WRAPPER)
    if ! defined COREPIN_MAY_WRAP
      COREPIN_WRAPPER =
    endif
  endif
  # Until the startd has the transform below, this long sum grows the starter's stack before that is limited.
  # HTCondor 25.13 refuses the sum, which does no harm.
  COREPIN_ONES = {ones}
  COREPIN_SUM = isError(eval("{many_ones}1"))
  if $INT(COREPIN_SUM)
  endif
endif

if defined COREPIN_WRAPPER
{use_wrapper}
  # Our wrapper learns the site's from a variable that a submit file cannot set, and then removes that variable.
  ENVIRONMENT_FOR_AssignedMemory = _CONDOR_AssignedMemory
  ENVIRONMENT_VALUE_FOR_UnassignedMemory = corepin:$(COREPIN_SITE_WRAPPER)
endif

if defined COREPIN_DOCKER
  # Docker jobs have no wrapper. They get their CPUs from a stand-in for the site's DOCKER.
  if defined DOCKER
{use_docker}
  endif
  # The job's placement gets into its history, and takes nothing from what the job itself may send.
{allow_names}
{allow_more}
endif

# A starter takes on its job's stack_size, and then needs over 256 KiB of stack to look at any wrapper.
# The startd reads this only when it starts.
JOB_EXECUTION_TRANSFORM_COREPIN_STACK @=end
  REQUIREMENTS StackSize > 0 && StackSize < 524288
  SET StackSize 524288
@end
{use_transform}

# The service's slot attributes. With no load, this job keeps none of the site's cron jobs from running.
STARTD_CRON_{cron_job}_EXECUTABLE = {attributes}
STARTD_CRON_{cron_job}_ARGS = $(BIN)
STARTD_CRON_{cron_job}_MODE = WaitForExit
STARTD_CRON_{cron_job}_PERIOD = 10
STARTD_CRON_{cron_job}_JOB_LOAD = 0.0
CorepinClosed = {closed}
{run_cron_job}
{advertise_closed}
"""


def config(on_pin_failure: str) -> str:
    refuses = on_pin_failure == "refuse"
    more = f"{extending.THEIRS} + {chirp.OUR_ATTRIBUTES}"
    return _TEMPLATE.format(
        wrapper=paths.WRAPPER,
        unready=paths.REQUEUE * refuses,
        ready=paths.READY,
        site_wrapper=paths.SITE_WRAPPER_TEST,
        ones="1+" * 60,
        many_ones="$(COREPIN_ONES)" * 30,
        use_wrapper=_set("USER_JOB_WRAPPER", "$(COREPIN_WRAPPER)", "  "),
        use_docker=_set("DOCKER", "$(COREPIN_DOCKER)", "    "),
        allow_names=_set("CHIRP_DELAYED_UPDATE_PREFIX", f"$(CHIRP_DELAYED_UPDATE_PREFIX){chirp.OUR_PREFIX}", "  "),
        allow_more=extending.extend("CHIRP_DELAYED_UPDATE_MAX_ATTRS", more, "STARTER", if_empty="100").rstrip(),
        use_transform=_set("JOB_EXECUTION_TRANSFORM_NAMES", "$(JOB_EXECUTION_TRANSFORM_NAMES) COREPIN_STACK"),
        cron_job=CRON_JOB,
        attributes=paths.ATTRIBUTES_JOB,
        closed="MY.CpuPinningReady =!= true" if refuses else "false",
        run_cron_job=_set("STARTD_CRON_JOBLIST", f"$(STARTD_CRON_JOBLIST) {CRON_JOB}"),
        advertise_closed=_set("STARTD_ATTRS", "$(STARTD_ATTRS) CorepinClosed"),
    )


def _set(knob: str, value: str, indent: str = "") -> str:
    """Under the name that counts for its reader, such as SLOT_TYPE_1.KNOB, STARTER.KNOB or the plain one."""
    local, daemons = f"$(LOCALNAME).{knob}", f"$(SUBSYSTEM).{knob}"
    lines = [f"if defined {local}", f"  {local} = {value}", f"elif defined {daemons}", f"  {daemons} = {value}"]
    return "\n".join(indent + line for line in [*lines, "else", f"  {knob} = {value}", "endif"])
