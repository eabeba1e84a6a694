"""The text of our file in HTCondor's config directory."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..condor import extending, two_readings

FORMAT = 1
DIGEST_ATTRIBUTE = "CorepinConfig"

_RECORD = "# corepin: "
_UNTIL_READ_AGAIN = """
CorepinFault = "LOCAL_CONFIG_FILE has changed, so jobs may run unpinned; run corepin.htcondor.site again"
STARTD_ATTRS = $(STARTD_ATTRS) CorepinFault
"""


def lines(settings: Mapping[str, object]) -> str:
    """Without the startd's policy, which `policy_in` picks out."""
    return "".join(
        f"{knob} = {value}".rstrip() + "\n" for knob, value in settings.items() if knob not in extending.POLICY
    )


def policy_in(settings: Mapping[str, object]) -> dict[str, object]:
    return {knob: value for knob, value in settings.items() if knob in extending.POLICY}


def slot_types_in(settings: Mapping[str, object]) -> range:
    """Settings that have a policy also add the last slot type, so these are all that the node may have."""
    numbers = (int(match[1]) for knob in settings if (match := re.fullmatch(r"SLOT_TYPE_(\d+)", knob)))
    return range(1, max(numbers, default=0) + 1)


def _policy_lines(settings: Mapping[str, object]) -> str:
    return extending.policy(policy_in(settings), slot_types_in(settings))


def digest(settings: Mapping[str, object], job_start: str = "") -> str:
    """Advertised, so that the live ad tells whether the startd has read these settings."""
    return hashlib.sha256((lines(settings) + _policy_lines(settings) + job_start).encode()).hexdigest()[:12]


def digest_in(text: str) -> str:
    return text.partition(f'\n{DIGEST_ATTRIBUTE} = "')[2].partition('"')[0]


def header(record: Mapping[str, Any]) -> str:
    """`record` is what a later run must know of this one."""
    return (
        "# Written by the Ansible collection corepin.htcondor, which undoes any edit.\n"
        f"{_RECORD}{json.dumps({'format': FORMAT, **record})}\n\n"
    )


def render(
    settings: Mapping[str, object],
    record: Mapping[str, Any],
    holdover: str | None = None,
    job_start: str = "",
    read_again_from: str | None = None,
    replaced: Collection[str] = (),
    gpu_guard: str = "",
) -> str:
    """With `read_again_from`, the file's own path, HTCondor reads a second part after all of the site's files.

    That part has the startd's policy and `job_start`, and repeats the settings that those files have `replaced`.
    """

    def with_digest(knobs: Iterable[str]) -> str:
        advertising = (knob for knob in knobs if knob.rpartition(".")[2] == "STARTD_ATTRS")
        return "".join(f"{knob} = $({knob}) {DIGEST_ATTRIBUTE}\n" for knob in advertising)

    held = f"\n# Exists while the startd is owed a restart.\ninclude ifexist : {holdover}\n" if holdover else ""
    text = lines({knob: value for knob, value in settings.items() if knob != "USER_JOB_WRAPPER"})  # job_start sets it
    text += f'{DIGEST_ATTRIBUTE} = "{digest(settings, gpu_guard + job_start)}"\n' + with_digest(settings)
    text += gpu_guard + held
    again = lines({knob: settings[knob] for knob in replaced}) + with_digest(replaced)
    following = _policy_lines(settings) + job_start
    if (again or following) and read_again_from:
        first, second = text + _UNTIL_READ_AGAIN, f'CorepinFault = ""\n{again}{held}{following}'
        return header(record) + two_readings.text(first, second, read_again_from, "COREPIN_READ_ONCE")
    return header(record) + text + (following and f"\n{following}")


def record_in(text: str) -> dict[str, Any] | None:
    """None where the text has no record that can be read."""
    try:
        record = json.loads(text.partition(_RECORD)[2].partition("\n")[0])
    except ValueError:
        return None
    return record if isinstance(record, dict) and record.get("format") == FORMAT else None
