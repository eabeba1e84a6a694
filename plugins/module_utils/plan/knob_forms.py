"""A daemon's name, a slot type or a universe makes a knob of its own, which takes the plain one's place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ..condor import extending

_FORM = re.compile(r"(?:\w+\.)?(?:SLOT_TYPE_\d+_)?(\w+?)(?:_VANILLA)?")
# The knobs that some plan builds on, instead of replacing them.
EXTENSIBLE = (*extending.POLICY, "STARTD_CRON_JOBLIST", "STARTD_SLOT_ATTRS", "STARTD_ATTRS")


def plain(knob: str) -> str:
    """START for STARTD.START or SLOT_TYPE_1_START, and BASE_CGROUP for STARTER.BASE_CGROUP."""
    match = _FORM.fullmatch(knob)
    return match[1] if match and match[1] in EXTENSIBLE else re.sub(r"^(STARTD|STARTER)\.", "", knob)


def is_other_form(knob: str) -> bool:
    return plain(knob) != knob


def repeated(settings: Mapping[str, object], forms: Iterable[str]) -> dict[str, str]:
    """The settings again, under each of these forms that would otherwise beat one."""
    return {
        form: str(settings[knob]).replace(f"$({knob})", f"$({form})")
        for form in forms
        if (knob := plain(form)) in settings and form not in settings
    }
