# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writes the nodes' hardware as JSON and CSV on the controller."""

from __future__ import annotations

from ..plugin_utils.output import export
from ..plugin_utils.steps.output import OutputStep, timestamp


class ActionModule(OutputStep):
    def output(self) -> list[str]:
        exported = export.export(self.results_of(self.all_hosts), timestamp())
        return [*exported["lines"], self.write_texts(exported["files"])]
