"""Finds the settings that differ from those of the last run, which two comments in our config file record."""

from __future__ import annotations

import json
from fractions import Fraction

from .. import cpulist
from ..version import VERSION
from .options import Options

_VARIABLES = "# corepin variables: "  # These are the options that the admin has set to other than their defaults.
_DEFAULTS = "# corepin defaults: "  # These are the values that the other options had, and the collection's version.
_RUN_OPTIONS = ("restart", "restart_deadline", "restart_wait", "restart_within", "max_unavailable", "state")
# Releases up to 0.3.0 recorded no defaults. These are their defaults that differ from today's.
_UNRECORDED_DEFAULTS = {"lend_cpus": "none", "make_room": "false"}
UNRECORDED_VERSION = "0.3.0 or earlier"
UNSET = "unset"


def comment(options: Options) -> str:
    """Returns the two comment lines that record this run's settings and version in our config file."""
    chosen = _chosen(options)
    defaults = {name: value for name, value in _effective(options).items() if name not in chosen and value != UNSET}
    return f"{_DEFAULTS}{json.dumps({'version': VERSION, **defaults})}\n{_VARIABLES}{json.dumps(chosen)}\n"


def version_in(text: str) -> str:
    """Returns the collection's version that the text of our config file records, or "" if it records none."""
    return (_json_after(text, _DEFAULTS) or {}).get("version", "")


def since(text: str, options: Options) -> list[str]:
    """Returns a line for each option whose effective value has changed since the run that wrote our file's `text`.

    There are no lines if the text records no options.
    """
    chosen_before, chosen_now = _json_after(text, _VARIABLES), _chosen(options)
    if chosen_before is None:
        return []
    before = {**(_json_after(text, _DEFAULTS) or {**_effective(Options()), **_UNRECORDED_DEFAULTS}), **chosen_before}
    return [
        f"execute_node_{name}: {before.get(name, UNSET)} -> {value}" + ("" if name in chosen_now else " (the default)")
        for name, value in _effective(options).items()
        if before.get(name, UNSET) != value
    ]


def _json_after(text: str, start: str) -> dict[str, str] | None:
    """Returns the JSON object that follows `start` on its line, or None if there is no readable one."""
    try:
        return dict(json.loads(text.partition(start)[2].partition("\n")[0]))
    except (TypeError, ValueError):
        return None


def _effective(options: Options) -> dict[str, str]:
    """Returns the value that applies for each option, as text, without the options that only steer a run.

    Lending and making room are on by default only with affinity wrapper.
    """
    is_wrapper = options.affinity == "wrapper"
    values = {
        **vars(options),
        "lend_cpus": options.lending if is_wrapper else options.lend_cpus or "none",
        "make_room": options.makes_room if is_wrapper else bool(options.make_room),
    }
    return {name: _as_text(value) for name, value in values.items() if name not in _RUN_OPTIONS}


def _chosen(options: Options) -> dict[str, str]:
    """Returns the options that the admin has set to other than their defaults, each with its value as text."""
    return {
        name: value for name, value in _effective(options).items() if getattr(options, name) != getattr(Options, name)
    }


def _as_text(value: object) -> str:
    """Returns an option's value as an admin would write it."""
    if value is None:
        return UNSET
    if isinstance(value, frozenset):
        value = cpulist.render(value)
    elif isinstance(value, tuple):
        value = ",".join(value)
    elif isinstance(value, Fraction):
        value = f"{float(value):g}"
    elif isinstance(value, bool):
        value = str(value).lower()
    return str(value) or "none"
