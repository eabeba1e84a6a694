"""Reads a node's topology as the `topology_*` variables say, and installs hwloc for that."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .base import Failure, Step

PREVIEW = "hwloc would be installed. This check reads the topology from sysfs."


def may_install(step: Step) -> bool:
    """Returns whether the `topology_*` variables allow installing hwloc."""
    try:
        allowed = boolean(step.variable("topology_install_hwloc", True))
    except TypeError as error:
        raise Failure(f"topology_install_hwloc: {error}") from None
    return bool(allowed and step.variable("topology_source") != "sysfs")


def arguments(step: Step, before_install: bool = False) -> dict[str, Any]:
    """Returns the `topology_*` variables as the arguments of a module that reads the topology.

    With `before_install`, the source `hwloc` becomes `auto`, which does not fail without hwloc and so reveals whether
    it is installed.
    """
    given = {name: step.variable(f"topology_{name}") for name in ("source", "sysroot", "timeout")}
    if before_install and given["source"] == "hwloc" and may_install(step):
        given["source"] = "auto"
    return {name: value for name, value in given.items() if value is not None}


def read(step: Step, before_install: bool = False) -> dict[str, Any]:
    """Runs the facts module for the host's operating system, and returns its result."""
    if step.is_windows:
        return step.run_module("corepin.htcondor.win_cpu_topology_facts")
    return step.run_module("corepin.htcondor.cpu_topology_facts", **arguments(step, before_install))


def should_install_hwloc(step: Step, facts: dict[str, Any]) -> bool:
    """Returns whether hwloc is missing from the node and may be installed."""
    return facts["source"] == "sysfs" and may_install(step)


def install_hwloc(step: Step) -> dict[str, Any]:
    """Installs hwloc, reads the topology again, and returns a task's result.

    If sysfs may be used instead, a failed install only gives a warning in `msg`. In check mode no package module runs,
    since those can fail on a fresh node, which has no package lists yet.
    """
    if step.is_check_mode:
        return {"changed": True, "msg": PREVIEW}
    try:
        _install(step)
    except Failure as failure:
        cause = f"hwloc could not be installed: {failure}."
        if step.variable("topology_source") == "hwloc" or failure.result.get("unreachable"):
            raise Failure(f"{cause} Install it, or set topology_source to sysfs.", failure.result) from None
        advice = "Set topology_install_hwloc to false to skip the attempt."
        return {"msg": f"{cause} The topology comes from sysfs instead. {advice}"}
    read(step)
    return {"changed": True}


def _install(step: Step) -> None:
    """Installs hwloc with the host's package manager."""
    manager = step.variables["ansible_facts"].get("pkg_mgr")
    if not manager:
        subset = {"gather_subset": ["!all", "!min", "pkg_mgr"], "filter": ["ansible_pkg_mgr"]}
        manager = step.run_module("ansible.legacy.setup", **subset)["ansible_facts"]["ansible_pkg_mgr"]
    if manager in ("dnf", "dnf5", "yum"):
        # Since ansible-core 2.17, the dnf module needs a newer Python than the one that EL8's dnf runs under.
        step.run_module("ansible.legacy.command", argv=["dnf", "--assumeyes", "install", "hwloc"])
        return
    if manager != "apt":
        step.run_module(str(manager), name="hwloc", state="present")
        return
    with suppress(Failure):  # One unreachable repository must not stop an install from the others.
        step.run_module("ansible.legacy.apt", update_cache=True, update_cache_retries=1)
    # The package hwloc-nox, without its recommendations, brings no graphics or GPU libraries.
    step.run_module("ansible.legacy.apt", name="hwloc-nox", install_recommends=False)
