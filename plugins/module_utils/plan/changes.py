"""Which variables differ from those of the last run. A comment in our config file remembers them."""

from __future__ import annotations

import json
from fractions import Fraction

from .. import cpulist
from .options import Options

_COMMENT = "# corepin variables: "
_OF_THE_RUN = ("restart", "restart_deadline", "restart_wait", "max_unavailable", "state")  # they shape no file


def comment(options: Options) -> str:
    return f"{_COMMENT}{json.dumps(_set_in(options))}\n"


def since(text: str, options: Options) -> list[str]:
    """`text` is the installed file. One without the comment tells nothing."""
    try:
        before = dict(json.loads(text.partition(_COMMENT)[2].partition("\n")[0]))
    except (TypeError, ValueError):
        return []
    now = _set_in(options)
    return [
        f"execute_node_{name}: {before.get(name, _shown(default))} -> {now.get(name, _shown(default))}"
        for name, default in vars(Options()).items()
        if before.get(name) != now.get(name)
    ]


def _set_in(options: Options) -> dict[str, str]:
    chosen = {name: value for name, value in vars(options).items() if value != getattr(Options, name)}
    return {name: _shown(value) for name, value in chosen.items() if name not in _OF_THE_RUN}


def _shown(value: object) -> str:
    if isinstance(value, frozenset):
        value = cpulist.render(value)
    elif isinstance(value, tuple):
        value = ",".join(value)
    elif isinstance(value, Fraction):
        value = f"{float(value):g}"
    return "unset" if value is None else str(value).lower() if isinstance(value, bool) else str(value) or "none"
