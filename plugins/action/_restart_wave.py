# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Picks the nodes whose turn it is to restart."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import turns
from ..plugin_utils.steps.base import Step


class ActionModule(Step):
    ARGUMENTS = {name: {"type": "list", "elements": "str", "required": True} for name in ("hosts", "fleet")}

    def act(self) -> dict[str, Any]:
        fleet = self.arguments["fleet"]
        nodes = self.progress_of(self.arguments["hosts"])
        return {"hosts": turns.next_wave(nodes, self.variables["ansible_play_batch"], len(fleet))}
