# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Gives the outcome of a run to AWX, and to the callback beside the playbooks, as set_stats would."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import failures
from ..plugin_utils.output import preview, summary
from ..plugin_utils.steps.base import Step
from ..plugin_utils.steps.output import printable


class ActionModule(Step):
    ARGUMENTS = {"view": {"choices": ["summary", "plan"], "required": True}}

    def act(self) -> dict[str, Any]:
        """Returns the run's stats: the hosts by outcome, and the text of the plan's table or of the summary."""
        nodes = self.progress_of(self.variables["ansible_play_hosts_all"])
        if self.arguments["view"] == "plan":
            lines = preview.table(nodes)
        else:
            lines = list(summary.lines(nodes, self.is_check_mode, self.variable(failures.VARIABLE)))
        data = {"corepin_summary": summary.hosts_by_outcome(nodes), "corepin_text": printable(lines)}
        return {"ansible_stats": {"data": data, "per_host": False, "aggregate": False}}
