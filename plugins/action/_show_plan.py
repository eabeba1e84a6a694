# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prints the table of what a run would do."""

from __future__ import annotations

from ..plugin_utils.output import preview
from ..plugin_utils.steps.output import OutputStep


class ActionModule(OutputStep):
    def output(self) -> list[str]:
        return preview.table(self.progress_of(self.all_hosts))
