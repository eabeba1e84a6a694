"""A site's own USER_JOB_WRAPPER that pins jobs. Inside our cpuset its call would fail, and take the job along."""

from __future__ import annotations

import re

from .. import kernel

# Outside a comment. Both Python and `grep -E` read this pattern.
PINNING_TOOLS = r"^[^#]*\b(taskset|numactl|hwloc-bind|sched_setaffinity)\b"


def pins_by_itself(path: str) -> bool:
    """One that reads our variables is taken to keep to the CPUs that they name."""
    text = kernel.read(path)
    return "COREPIN_" not in text and any(re.search(PINNING_TOOLS, line) for line in text.splitlines())
