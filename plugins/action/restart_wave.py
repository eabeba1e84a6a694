# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Picks the nodes whose turn it is to restart."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants

from ..plugin_utils import ledger, turns
from ..plugin_utils.steps.base import Step

PROBES = "__startd_restart_probes"


class ActionModule(Step):
    ARGUMENTS = {"fleet": {"type": "list", "elements": "str", "required": True}}

    def act(self) -> dict[str, Any]:
        fleet = self.arguments["fleet"]
        nodes = self.progress_of(fleet)
        # Read as it is, since Ansible before 2.19 would take the words of an unreachable host for a template.
        probes = self.variables.get(PROBES, {}).get("results", [])
        found_out = {str(probe["item"]) for probe in probes if probe.get("matched")}
        began = min((node.known_at for node in nodes.values() if node.plan), default=0)
        with ledger.opened(constants.ANSIBLE_HOME, save=not self.variables["ansible_check_mode"]) as restarts:

            def is_out(host: str) -> bool:
                node = nodes.get(host)
                if node and node.plan:
                    return restarts.is_out(host, node.turn.is_out_of_service, node.known_at)
                return host in found_out or restarts.is_out(host, False, began)

            wave = turns.next_wave(nodes, self.variables["ansible_play_batch"], set(filter(is_out, fleet)), len(fleet))
            for host in wave:
                restarts.reserve(host, run=os.getppid())  # this is a worker of ansible-playbook's
        return {"hosts": wave}
