"""Reads a node's topology as the `topology_*` variables say, and installs hwloc for that."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .base import Failure, Step

PREVIEW = "hwloc would be installed. This check reads the topology from sysfs."


def may_install(step: Step) -> bool:
    try:
        allowed = boolean(step.variable("topology_install_hwloc", True))
    except TypeError as error:
        raise Failure(f"topology_install_hwloc: {error}") from None
    return bool(allowed and step.variable("topology_source") != "sysfs")


def arguments(step: Step, before_install: bool = False) -> dict[str, Any]:
    """Before an install, `auto` also tells whether hwloc is there."""
    given = {name: step.variable(f"topology_{name}") for name in ("source", "sysroot", "timeout")}
    if before_install and given["source"] == "hwloc" and may_install(step):
        given["source"] = "auto"
    return {name: value for name, value in given.items() if value is not None}


def read(step: Step, before_install: bool = False) -> dict[str, Any]:
    if step.is_windows:
        return step.module("corepin.htcondor.win_cpu_topology_facts")
    return step.module("corepin.htcondor.cpu_topology_facts", **arguments(step, before_install))


def lacks_hwloc(step: Step, facts: dict[str, Any]) -> bool:
    return facts["source"] == "sysfs" and may_install(step)


def install_hwloc(step: Step) -> dict[str, Any]:
    """The package modules can fail in check mode on a fresh node, which has no package lists yet."""
    if step.is_check:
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
    manager = step.variables["ansible_facts"].get("pkg_mgr")
    if not manager:
        subset = {"gather_subset": ["!all", "!min", "pkg_mgr"], "filter": ["ansible_pkg_mgr"]}
        manager = step.module("ansible.legacy.setup", **subset)["ansible_facts"]["ansible_pkg_mgr"]
    if manager in ("dnf", "dnf5", "yum"):  # since ansible-core 2.17, the module needs a newer Python than EL8's dnf has
        step.module("ansible.legacy.command", argv=["dnf", "--assumeyes", "install", "hwloc"])
        return
    if manager != "apt":
        step.module(str(manager), name="hwloc", state="present")
        return
    with suppress(Failure):  # one unreachable repository must not stop an install from the others
        step.module("ansible.legacy.apt", update_cache=True, update_cache_retries=1)
    step.module("ansible.legacy.apt", name="hwloc-nox", install_recommends=False)  # without graphics and GPU libraries
