# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the topology of a Linux or Windows node, or installs hwloc and reads it again."""

from __future__ import annotations

import json
from typing import Any

from ansible.utils.display import Display

from ..plugin_utils.steps import topology
from ..plugin_utils.steps.base import Step


class ActionModule(Step):
    ARGUMENTS = {"hwloc": {"choices": ["ignore", "look_for", "install"], "default": "ignore"}}

    def act(self) -> dict[str, Any]:
        """Installs hwloc if `hwloc` is "install". Otherwise returns the topology, and `should_install_hwloc`.

        That is true if hwloc is missing and may be installed. With "look_for", such a node does not fail, even if
        topology_source is hwloc.
        """
        if self.arguments["hwloc"] == "install":
            result = topology.install_hwloc(self)
            if "msg" in result:
                Display().warning(f"{self.host}: {result['msg']}")
            return result
        found = topology.read(self, before_install=self.arguments["hwloc"] == "look_for")
        facts = found["ansible_facts"]["cpu_topology"]
        return {"should_install_hwloc": topology.should_install_hwloc(self, facts), "topology": json.dumps(facts)}
