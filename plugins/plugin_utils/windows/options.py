"""Adapts the role's options to Windows, which has no wrapper and no cgroups."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ...module_utils.plan.errors import PlanError
from ...module_utils.plan.options import Options
from ...module_utils.topology.model import Topology

GROUP_SIZE = 64
ONE_GROUP_ONLY = (
    f"HTCondor's affinity on Windows is wrong above {GROUP_SIZE} CPUs, "
    "since it knows one processor group and this node has several"
)
NEED_CGROUPS = (*(name for name in vars(Options) if name.startswith("cgroup_")), "cpu_quota", "memory_binding")


def is_windows(connection: str | None, shell_type: str | None = None) -> bool:
    """Returns whether a host with this connection plugin and shell plugin runs Windows."""
    transport, shell = (str(plugin).rpartition(".")[2] for plugin in (connection, shell_type))
    return transport in ("winrm", "psrp") or shell in ("powershell", "cmd")


def read(given: Mapping[str, object], topology: Topology) -> tuple[Options, list[str]]:
    """Returns the options of a Windows node and any warnings. Raises PlanError for an option that needs Linux.

    If `affinity` is not given, it becomes native. On a node with several processor groups it becomes none, with a
    warning, and any other value is refused.
    """
    options = Options.read(given)
    if options.state == "absent":  # What a mixed pool sets for its Linux nodes must not stop a removal.
        return options, []
    for name in NEED_CGROUPS:
        if getattr(options, name) not in (getattr(Options, name), "", "none"):
            raise PlanError(name, given[name], "Windows has no cgroups; set this for Linux nodes only")
    if options.restart != "never":
        advice = "seeing a restart through needs systemd, which Windows lacks; set this for Linux nodes only"
        raise PlanError("restart", options.restart, advice)
    one_group = max(topology.online) < GROUP_SIZE
    if given.get("affinity") is None or not str(given["affinity"]).strip():
        if one_group:
            return replace(options, affinity="native"), []
        return replace(options, affinity="none"), [f"jobs are not pinned: {ONE_GROUP_ONLY}"]
    if options.affinity == "wrapper":
        advice = f"choose {'native, static or none' if one_group else 'none'}, or set this for Linux nodes only"
        raise PlanError("affinity", "wrapper", f"the wrapper and its service need Linux; {advice}")
    if options.affinity != "none" and not one_group:
        raise PlanError("affinity", options.affinity, f"{ONE_GROUP_ONLY}; choose none")
    return options, []


def advice_for_windows(advice: str) -> str:
    """Returns the planner's advice with `static` in place of the wrapper, since Windows has nothing nearer to it."""
    return advice.replace("choose wrapper or static", "choose static").replace("choose wrapper", "choose static")
