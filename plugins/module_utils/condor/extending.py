"""Builds on a knob that holds an expression of the site's, however the site has written it.

HTCondor pastes a macro as text, and the site's value may be empty or end in a `//` comment. So we put a line break
after the value, and paste it only where an empty text is good syntax too. It stands once in a list, whose size tells
whether the value is empty, and once as a function's only argument, which gives the result. We do not take the result
from the list, since a startd would evaluate it there without the slot's changing attributes.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

THEIRS = "<theirs>"  # stands for the site's value in an expression of ours

# The knobs of the startd's policy that we build on, each with what the startd takes an empty value for.
POLICY = {
    "START": "true",
    "WANT_SUSPEND": "false",
    "SUSPEND": "false",
    "CONTINUE": "true",
    "PREEMPT": "false",
    "MAXJOBRETIREMENTTIME": "0",
    "WANT_HOLD": "false",
    "WANT_HOLD_REASON": "undefined",
    "WANT_HOLD_SUBCODE": "0",
}
_BY_UNIVERSE = ("WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT")


def extend(knob: str, expression: str, daemon: str, if_empty: str | None, only_if_set: bool = False) -> str:
    """Lines that give `knob` the value of `expression` in the daemon that reads it, such as STARTER.

    `if_empty` takes the place of an empty value, and tells the knob's type: digits for an integer, undefined for a
    string, and else a boolean. With None, an empty value gives a result that is just as unreadable.
    """

    def assignment(name: str) -> str:
        theirs = f"($({name})\n  )"
        if if_empty is not None:
            convert = "int" if if_empty.isdigit() else "string" if if_empty == "undefined" else "bool"
            theirs = f"ifThenElse(size({{$({name})\n  }}) == 0, {if_empty}, {convert}{theirs})"
        return f"  {name} @=end\n  {expression.replace(THEIRS, theirs)}\n  @end\n"

    # The daemon's prefix is used only where the site uses it, since it hides a plain line that is read after ours.
    prefixed = f"{daemon}.{knob}"
    otherwise = f"elif defined {knob}" if only_if_set else "else"
    lines = f"if defined {prefixed}\n{assignment(prefixed)}{otherwise}\n{assignment(knob)}endif\n"
    if if_empty is not None and not only_if_set:
        # An empty line with the prefix does not count as defined, but it hides the plain one all the same.
        lines += f"if ! defined {knob}\n  {prefixed} = {expression.replace(THEIRS, if_empty)}\nendif\n"
    return lines


def policy(expressions: Mapping[str, object], slot_types: Iterable[int]) -> str:
    """Lines for knobs of POLICY in all their forms. Each expression has the site's value as `($(KNOB))`."""
    numbers = sorted(set(slot_types))
    return "".join(
        extend(form, str(expression).replace(f"($({knob}))", THEIRS), "STARTD", if_empty, only_if_set=form != knob)
        for knob, expression in expressions.items()
        for form, if_empty in forms(knob, numbers).items()
    )


def forms(knob: str, slot_types: Iterable[int]) -> dict[str, str | None]:
    """The names under which the startd looks for a knob of POLICY, each with the meaning of an empty value.

    For a slot type that meaning depends on the knob, but the startd treats an empty value like an unreadable one.
    """
    general = {knob: POLICY[knob], **({f"{knob}_VANILLA": f"MY.{knob}"} if knob in _BY_UNIVERSE else {})}
    return {**general, **{f"SLOT_TYPE_{number}_{name}": None for number in slot_types for name in general}}


def start_only_if(condition: str) -> str:
    """A START that also needs `condition`, and without it is undefined, which matches no job.

    A startd without the fix for HTCONDOR-3013 can crash if START is false for a job that has just claimed a slot.
    """
    return f"($(START)) && ({condition} || undefined)"
