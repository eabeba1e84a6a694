# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prints what a run has done to the nodes."""

from __future__ import annotations

from ..plugin_utils import failures
from ..plugin_utils.output import summary
from ..plugin_utils.steps.output import OutputStep


class ActionModule(OutputStep):
    def output(self) -> list[str]:
        return list(
            summary.lines(self.progress_of(self.all_hosts), self.is_check_mode, self.variable(failures.VARIABLE))
        )
