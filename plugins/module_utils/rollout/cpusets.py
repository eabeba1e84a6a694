"""Predicts whether this node's jobs will get cpusets, which quotas and memory binding need, and on which CPUs."""

from __future__ import annotations

import os
import re

from .. import cpulist, kernel
from ..condor import processes
from ..condor.config import Config
from ..condor.environment import unit_property
from ..condor.processes import Process
from ..plan.options import Options
from ..topology.model import Cpus

ROOT = "/sys/fs/cgroup"


def why_none(config: Config, options: Options, startd: Process | None, root: str = ROOT) -> str:
    """Returns why jobs will get no cpusets, or "" if they will, as far as can be told before a job runs.

    Setting the option cgroup_base to "" switches cgroups off too. This function misses that, so callers must check it.
    """
    is_v1 = not kernel.exists(f"{root}/cgroup.controllers")
    if is_v1 and not kernel.exists(f"{root}/cpuset/cpuset.cpus"):
        return "the node uses cgroup v1, and has no cpuset controller"
    if not (options.cgroup_base or config.get("BASE_CGROUP")):
        return "BASE_CGROUP is empty"
    if _hook_takes_the_cgroup(config):
        return "HTCondor gives a job with a HOOK_PREPARE_JOB no cgroup of its own"
    # The master's cgroup shows the systemd unit, since CGROUP_ALL_DAEMONS can move the startd out of it.
    unit, service, _ = processes.cgroup_of(startd.parent).partition(".service") if startd else ("", "", "")
    if not is_v1 and not {"cpuset", "memory"} <= set(kernel.read(f"{root}{unit}{service}/cgroup.controllers").split()):
        return "the cpuset controller is not delegated to HTCondor"
    return ""


def cpus_outside_unit(config: Config, options: Options, startd: Process | None, root: str = ROOT) -> Cpus:
    """Returns the CPUs that jobs may use if their cgroups are outside condor.service, and otherwise an empty set.

    HTCondor makes the jobs' cgroups beside the master's cgroup. Where systemd lacks DelegateSubgroup, as on EL9, the
    master's cgroup is condor.service itself. Before 23.8, HTCondor makes them under the root.
    """
    base = config.get("BASE_CGROUP") if options.cgroup_base is None else options.cgroup_base
    master = processes.cgroup_of(startd.parent) if startd else _next_masters_cgroup()
    parent = os.path.dirname(master) if _version(config) >= (23, 8) else ""
    if not base or _hook_takes_the_cgroup(config) or "/condor.service" not in master or "/condor.service" in parent:
        return frozenset()
    names = f"{parent}/{base}".split("/")
    # A cgroup that is yet to be made, or lacks the controller, has the CPUs of the one above.
    lists = (
        kernel.read(f"{root}{'/'.join(names[:depth])}/cpuset.cpus.effective") for depth in range(len(names), 0, -1)
    )
    return cpulist.parse(next(filter(None, lists), ""))


def _next_masters_cgroup() -> str:
    """Returns the cgroup in which systemd would start the master."""
    return f"/{unit_property('Slice').strip()}/condor.service/{unit_property('DelegateSubgroup').strip()}".rstrip("/")


def _hook_takes_the_cgroup(config: Config) -> bool:
    """Returns whether jobs get no cgroup because of a HOOK_PREPARE_JOB, as happens before HTCondor 24.8."""
    keyword = config.get("STARTER_JOB_HOOK_KEYWORD") or config.get("STARTER_DEFAULT_JOB_HOOK_KEYWORD")
    return bool(config.get(f"{keyword}_HOOK_PREPARE_JOB")) and _version(config) < (24, 8)


def _version(config: Config) -> tuple[int, ...]:
    """Returns HTCondor's version as a tuple of numbers."""
    return tuple(map(int, re.findall(r"\d+", config.get("CONDOR_VERSION"))))
