# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writes the report on the fleet on the controller."""

from __future__ import annotations

from ..plugin_utils.report import fleet
from ..plugin_utils.steps.output import OutputStep, timestamp


class ActionModule(OutputStep):
    def output(self) -> list[str]:
        records = {host: result["record"] for host, result in self.results_of(self.all_hosts).items()}
        report = fleet.report(records, timestamp())
        return [*report["lines"], self.write_texts(report["files"])]

    def require_success(self) -> None:
        """Raises nothing, since a refused or unreachable node is a finding of the report and no failure."""
