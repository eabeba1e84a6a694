"""Builds on a knob that holds an expression of the site's, however the site has written it.

HTCondor pastes a macro as text, and the site's value may be empty or end in a `//` comment. So we put a line break
after the value, and paste it only where an empty text is good syntax too. It stands once in a list, whose size tells
whether the value is empty, and once as a function's only argument, which gives the result. We do not take the result
from the list, since a startd would evaluate it there without the slot's changing attributes.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from .spellings import plain, with_prefixes

# The startd uses these values for a knob that is empty.
_DEFAULTS = {
    "START": "true",
    "WANT_SUSPEND": "false",
    "SUSPEND": "false",
    "CONTINUE": "true",
    "PREEMPT": "false",
    "MAXJOBRETIREMENTTIME": "0",
}


def policy(expressions: Mapping[str, object], spellings: Collection[str]) -> str:
    """Returns the lines that set these knobs of the startd's policy, also in the site's `spellings`.

    Each expression has the site's value as `($(KNOB))`.
    """
    return "".join(line for knob, ours in expressions.items() for line in _lines(knob, str(ours), spellings))


def _lines(knob: str, expression: str, spellings: Collection[str]) -> Iterator[str]:
    """Yields the config lines that set `knob` to `expression`, in each spelling that the site uses."""
    forms = {name.rpartition(".")[2] for name in spellings if plain(name) == knob}
    for form in sorted({knob, *forms}):
        value = expression.replace(f"($({knob}))", _sites_value(form, knob))
        lines = "".join(f"{name} @=end\n  {value}\n@end\n" for name in with_prefixes(form, spellings))
        yield lines if form == knob else f"if defined {form}\n{lines}endif\n"


def _sites_value(form: str, knob: str) -> str:
    """Returns an expression for the site's value of `form`, which is `knob` for all jobs, a universe or a slot type."""
    pasted = f"($({form})\n  )"
    if form.startswith("SLOT_TYPE_"):
        return pasted  # An empty value makes this unreadable, which the startd treats like an empty one.
    if_empty = _DEFAULTS[knob] if form == knob else f"MY.{knob}"
    convert = "int" if if_empty.isdigit() else "bool"
    return f"ifThenElse(size({{$({form})\n  }}) == 0, {if_empty}, {convert}{pasted})"


def start_only_if(condition: str) -> str:
    """Returns a START expression that requires both the site's START and `condition`.

    If `condition` fails, the expression is undefined, which matches no job. It must not be false, because a startd
    without the fix for HTCONDOR-3013 can crash if START is false for a job that has just claimed a slot.
    """
    return f"($(START)) && ({condition} || undefined)"
