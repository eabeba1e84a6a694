"""Writes and reads the text of our file in HTCondor's config directory."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Mapping
from typing import Any

from .. import paths
from ..condor import spellings, two_readings

FORMAT = 1
DIGEST_ATTRIBUTE = "CorepinConfig"

_RECORD = "# corepin: "
_UNTIL_READ_AGAIN = """\
# The second reading clears this.
CorepinFault = "LOCAL_CONFIG_FILE has changed, so jobs may run unpinned; run corepin.htcondor.site again"
STARTD_ATTRS = $(STARTD_ATTRS) CorepinFault
"""
# Under ASSIGN_CPU_AFFINITY, the startd puts a job's CPUs in its starter's environment. Only a prefix beats that.
_SWITCH = f"""\
# corepin.htcondor.off writes this file, which sets COREPIN_OFF. New starters then leave their jobs unpinned.
if $(IsStarter)
  include ifexist : {paths.SWITCHED_OFF}
  if defined COREPIN_OFF
    STARTER.ENFORCE_CPU_AFFINITY = False
    STARTER.STARTD_ASSIGNED_AFFINITY =
  endif
endif
"""


def lines(settings: Mapping[str, object]) -> str:
    """Returns a `KNOB = value` line for each setting that is not part of the startd's policy; see `policy_in`."""
    return "".join(
        f"{knob} = {value}".rstrip() + "\n" for knob, value in settings.items() if knob not in spellings.POLICY
    )


def policy_in(settings: Mapping[str, object]) -> dict[str, object]:
    """Returns the settings that belong to the startd's policy, such as START and PREEMPT."""
    return {knob: value for knob, value in settings.items() if knob in spellings.POLICY}


def digest(settings: Mapping[str, object], other_lines: str = "") -> str:
    """Returns a short hash of `other_lines` and of the settings that are not part of the startd's policy.

    The startd advertises the hash, so its ad shows whether it has read these settings.
    """
    return hashlib.sha256((lines(settings) + other_lines).encode()).hexdigest()[:12]


def digest_in(text: str) -> str:
    """Returns the digest that the text of our file advertises, or "" if it has none."""
    return text.partition(f'\n{DIGEST_ATTRIBUTE} = "')[2].partition('"')[0]


def header(record: Mapping[str, Any]) -> str:
    """Returns the file's opening comments. They hold `record` as JSON, for a later run to read with `record_in`."""
    return (
        "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
        f"{_RECORD}{json.dumps({'format': FORMAT, **record})}\n\n"
    )


def render(
    settings: Mapping[str, object],
    record: Mapping[str, Any],
    holdover: str | None = None,
    after_site: str = "",
    read_again_from: str | None = None,
    replaced: Collection[str] = (),
    gpu_guard: str = "",
) -> str:
    """Returns the whole text of our file.

    `record` goes into the header. `holdover` is the path of a file that keeps the old values until the startd restarts,
    and is included if it exists; see rollout/holdover.py. `after_site` holds the lines that build on the site's values,
    and `gpu_guard` those that give the slots their GPUs.

    `replaced` names the settings that the site's files override. If `read_again_from`, the file's own path, is given,
    the file gets a second part that HTCondor reads after all of the site's files. That part sets the `replaced`
    settings again, and has the `after_site` lines. It is left out if there are neither.
    """

    def lines_of(knobs: Collection[str]) -> str:
        """Returns the lines that set these knobs, with the digest's attribute added to each STARTD_ATTRS."""
        advertising = (knob for knob in knobs if knob.rpartition(".")[2] == "STARTD_ATTRS")
        with_digest = {knob: f"{settings[knob]} {DIGEST_ATTRIBUTE}" for knob in advertising}
        return lines({knob: settings[knob] for knob in knobs} | with_digest)

    held = f"include ifexist : {holdover}\n" if holdover else ""
    # The `after_site` lines set USER_JOB_WRAPPER.
    text = lines_of([knob for knob in settings if knob != "USER_JOB_WRAPPER"])
    text += f'{DIGEST_ATTRIBUTE} = "{digest(settings, gpu_guard + after_site)}"\n{gpu_guard}'
    text += f"# This file exists while the startd needs a restart, and keeps its old values.\n{held}" if held else ""
    htcondor_pins = settings.get("ASSIGN_CPU_AFFINITY") or settings.get("ENFORCE_CPU_AFFINITY")
    switch = _SWITCH if htcondor_pins and holdover else ""  # Windows has neither a holdover nor a switch.
    text += switch
    again = lines_of(replaced)
    if (again or after_site) and read_again_from:
        first, second = text + _UNTIL_READ_AGAIN, f'CorepinFault = ""\n{again}{held}{switch}\n{after_site}'
        return header(record) + two_readings.text(first, second, read_again_from, "COREPIN_READ_ONCE")
    return header(record) + text + (after_site and f"\n{after_site}")


def record_in(text: str) -> dict[str, Any] | None:
    """Returns the record that `header` has stored in this text, or None if there is no readable one."""
    try:
        record = json.loads(text.partition(_RECORD)[2].partition("\n")[0])
    except ValueError:
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None
