"""Decides when failures stop a run.

One bad node is named and left behind, but a bad change must not reach the whole pool.
"""

from __future__ import annotations

import re
from collections.abc import Collection

from ..module_utils.restart.line import nodes_allowed

VARIABLE = "corepin_max_failures"
DEFAULT = "5%"


def allowed(max_failures: object, nodes: int) -> int:
    """Returns how many of `nodes` nodes may fail. A percentage is rounded down, but any above 0% allows one."""
    text = "".join(str("" if max_failures is None else max_failures).split()) or DEFAULT
    if not re.fullmatch(r"[0-9]{1,6}|(100|[0-9]?[0-9](\.[0-9]+)?)%", text):
        raise ValueError(f"{VARIABLE} = {max_failures}: write a count from 0 to 999999, or a share from 0% to 100%.")
    return nodes_allowed(text, nodes) if float(text.rstrip("%")) else 0


def reason_to_stop(labels: Collection[Collection[str]], max_failures: object) -> str:
    """Returns why the run must stop, or "" if it goes on. `labels` has the `Progress.labels` of each of its nodes."""
    if any("fatal" in each for each in labels):
        return "a startd has rejected its settings, or a node of the first batch has failed"
    failed = sum("failed" in each for each in labels)
    limit = allowed(max_failures, len(labels))
    return f"{VARIABLE} allows {limit} of its nodes to fail, and {failed} did" if failed > limit else ""
