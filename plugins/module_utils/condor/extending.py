"""Builds on a knob that holds an expression of the site's, however the site has written it.

HTCondor pastes a macro as text, and the site's value may be empty or end in a `//` comment. So a line break follows it,
and it stands in a list, whose size tells whether it is empty.
"""

from __future__ import annotations

THEIRS = "<theirs>"  # stands for the site's value in an expression of ours


def extend(knob: str, expression: str, daemon: str, if_empty: str | None, only_if_set: bool = False) -> str:
    """Lines that give `knob` the value of `expression` in the daemon that reads it, such as STARTER.

    `if_empty` takes the place of an empty value. With None, the result is as unreadable as that value was.
    """

    def assignment(name: str) -> str:
        text = f"$({name})\n  "
        theirs = f"({text})" if if_empty is None else f"ifThenElse(size({{{text}}}) == 0, {if_empty}, {{{text}}}[0])"
        return f"  {name} @=end\n  {expression.replace(THEIRS, theirs)}\n  @end\n"

    # The daemon's prefix is used only where the site uses it, since it hides a plain line that is read after ours.
    otherwise = f"elif defined {knob}" if only_if_set else "else"
    return f"if defined {daemon}.{knob}\n{assignment(f'{daemon}.{knob}')}{otherwise}\n{assignment(knob)}endif\n"
