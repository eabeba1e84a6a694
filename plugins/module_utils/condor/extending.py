"""Builds on a knob that holds an expression of the site's, however the site has written it.

HTCondor pastes a macro as text, and the site's value may be empty or end in a `//` comment. So we put a line break
after the value, and paste it only where an empty text is good syntax too. Without its line breaks, the site's START
becomes `ifThenElse(size({$(START)}) == 0, true, bool($(START)))`. The braces make a list, which is empty if
the value is. We do not take the result from that list, since a startd would evaluate it there without the slot's
changing attributes.

A spelling is another name for a knob, such as STARTD.START; see spellings.py. A form is a spelling without its daemon's
prefix. In STARTD.START_VANILLA, the form is START_VANILLA and the knob is START.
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
    """Returns the config lines that set each knob of `expressions`, under its plain name and the site's `spellings`.

    In an expression, `($(KNOB))` stands for the value that the site has given the knob.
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
    """Returns an expression for the site's value of `form`, such as START, START_VANILLA or SLOT_TYPE_1_START.

    `knob` is the form's plain name, here START. If the site has left START empty, the expression gives the startd's
    default. If it has left START_VANILLA empty, the expression gives the value of START.
    """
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
