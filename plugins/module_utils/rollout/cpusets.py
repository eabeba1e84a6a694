"""Whether the jobs of this node will get cpusets, which lending, quotas and moves need."""

from __future__ import annotations

import re

from .. import kernel
from ..condor import processes
from ..condor.config import Config
from ..condor.processes import Process
from ..plan.options import Options


def why_none(config: Config, options: Options, startd: Process | None, root: str = "/sys/fs/cgroup") -> str:
    """Empty where they will, as far as can be told before one runs."""
    is_v1 = not kernel.exists(f"{root}/cgroup.controllers")
    if is_v1 and not kernel.exists(f"{root}/cpuset/cpuset.cpus"):
        return "the node uses cgroup v1, and has no cpuset controller"
    if not (options.cgroup_base or config.get("BASE_CGROUP")):
        return "BASE_CGROUP is empty"
    if _hook_takes_the_cgroup(config):
        return "HTCondor gives a job with a HOOK_PREPARE_JOB no cgroup of its own"
    # By the master, since CGROUP_ALL_DAEMONS can move the startd out of the unit.
    unit, service, _ = processes.cgroup_of(startd.parent).partition(".service") if startd else ("", "", "")
    if not is_v1 and not {"cpuset", "memory"} <= set(kernel.read(f"{root}{unit}{service}/cgroup.controllers").split()):
        return "the cpuset controller is not delegated to HTCondor"
    return ""


def _hook_takes_the_cgroup(config: Config) -> bool:
    keyword = config.get("STARTER_JOB_HOOK_KEYWORD") or config.get("STARTER_DEFAULT_JOB_HOOK_KEYWORD")
    return bool(config.get(f"{keyword}_HOOK_PREPARE_JOB")) and _version(config) < (24, 8)


def _version(config: Config) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", config.get("CONDOR_VERSION"))))
