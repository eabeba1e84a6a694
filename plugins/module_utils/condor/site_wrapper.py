"""Detects a site's own USER_JOB_WRAPPER that pins jobs.

Inside our cpuset, such a wrapper's attempt to pin would fail, and so would the job.
"""

from __future__ import annotations

import subprocess

from .tools import SYSTEM_PATH

# A shell command that succeeds if the file $wrapper calls a pinning tool outside a comment. A wrapper that reads our
# variables is taken to keep to the CPUs that they name. The plan and node_files/site-wrapper.sh both run this.
PINS_BY_ITSELF = (
    r"""grep -Eqs '^[^#]*\b(taskset|numactl|hwloc-bind|sched_setaffinity)\b' "$wrapper" """
    '&& ! grep -q COREPIN_ "$wrapper"'
)


def pins_by_itself(path: str) -> bool:
    """Returns whether the script at `path` names a pinning tool outside a comment, and never mentions COREPIN_.

    That is only a search of its text. A file that cannot be read gives False.
    """
    return not subprocess.run(["/bin/sh", "-c", PINS_BY_ITSELF], env={"wrapper": path, "PATH": SYSTEM_PATH}).returncode
