# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Gives corepin_summary to AWX, as set_stats would."""

from __future__ import annotations

from typing import Any

from ..plugin_utils.output import summary
from ..plugin_utils.steps.base import Step


class ActionModule(Step):
    def act(self) -> dict[str, Any]:
        nodes = self.progress_of(self.variables["ansible_play_hosts_all"])
        data = {"corepin_summary": summary.hosts_by_outcome(nodes)}
        return {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
