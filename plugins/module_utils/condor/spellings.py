"""Deals with the different names, or spellings, under which a site can set one knob.

With a daemon's name, a slot type or a universe, as in STARTD.START, SLOT_TYPE_1_START or PREEMPT_VANILLA, a knob hides
the plain one. So we repeat a setting of ours in each spelling that the site has when the plan is made.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping

POLICY = ("START", "WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT", "MAXJOBRETIREMENTTIME")
# These knobs have a spelling for each slot type.
_OF_A_SLOT = (*POLICY, "STARTD_SLOT_ATTRS", "STARTD_ATTRS")
# We add to these knobs for every startd and starter, also under a local name such as SLOT_TYPE_1 or a second startd's.
_OF_ANY_DAEMON = (
    *_OF_A_SLOT,
    *("STARTD_CRON_JOBLIST", "JOB_EXECUTION_TRANSFORM_NAMES", "USER_JOB_WRAPPER", "DOCKER"),
    *("CHIRP_DELAYED_UPDATE_PREFIX", "CHIRP_DELAYED_UPDATE_MAX_ATTRS"),
)
_OTHER_DAEMONS = ("MASTER", "SCHEDD", "SHADOW", "COLLECTOR", "NEGOTIATOR", "SUBMIT", "TOOL")
_ASSIGNMENT = re.compile(r"^ *([\w.]+) @?=(.*)", re.MULTILINE)


def plain(name: str) -> str:
    """Returns the knob that `name` spells, such as START for STARTD.START or SLOT_TYPE_1_START.

    Any other name is returned unchanged, also one with the prefix of a daemon that we do not configure, such as SCHEDD.
    """
    prefix, _, knob = name.rpartition(".")
    if prefix in _OTHER_DAEMONS:
        return name
    if (stem := re.sub(r"^SLOT_TYPE_\d+_|_VANILLA$", "", knob)) in _OF_A_SLOT:
        return stem
    return knob if prefix in ("STARTD", "STARTER") or knob in _OF_ANY_DAEMON else name


def is_spelling(name: str) -> bool:
    """Returns whether `name` is another spelling of a plain knob."""
    return plain(name) != name


def with_prefixes(knob: str, spellings: Iterable[str]) -> list[str]:
    """Returns the `spellings` of the form PREFIX.knob, such as STARTD.START, followed by `knob` itself."""
    return [*sorted(name for name in spellings if name.endswith(f".{knob}")), knob]


def repeated(settings: Mapping[str, object], spellings: Iterable[str]) -> dict[str, str]:
    """Returns a copy of each setting under every name in `spellings` that would otherwise hide it.

    A name that is among the settings already is skipped. Where a value refers to its own knob, the copy refers to its
    new name.
    """
    return {
        name: str(settings[knob]).replace(f"$({knob})", f"$({name})")
        for name in spellings
        if (knob := plain(name)) in settings and name not in settings
    }


def assigned_in(text: str) -> dict[str, str]:
    """Returns the knobs of a config file or a dump, in upper case, each with the first line of its value."""
    return dict(_ASSIGNMENT.findall(text.upper()))


def hiding(ours: str, dump: str) -> Iterator[str]:
    """Yields the spellings in a dump of the whole configuration that hide a knob set in the text `ours`.

    If `ours` sets START, for example, then STARTD.START hides it. A spelling does not count if it is empty, or if
    `ours` sets it too. A name without a dot also does not count if its value builds on the plain knob, as in
    `SLOT_TYPE_1_START = $(START) && KeyboardIdle > 60`.
    """
    our_knobs = assigned_in(ours)
    for name, value in assigned_in(dump).items():
        builds_on_ours = "." not in name and f"$({plain(name)})" in value
        if plain(name) in our_knobs and name not in our_knobs and value.strip() and not builds_on_ours:
            yield name
