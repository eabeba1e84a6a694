# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Prints what was measured, and writes it on the controller."""

from __future__ import annotations

from ..plugin_utils.output import measurements
from ..plugin_utils.progress import VARIABLE
from ..plugin_utils.steps.base import Failure
from ..plugin_utils.steps.output import OutputStep, timestamp


class ActionModule(OutputStep):
    def output(self) -> list[str]:
        nodes = self._nodes()
        self.write({measurements.FILE: measurements.as_json(nodes, timestamp())})
        return [*measurements.lines(nodes), self.written_line(measurements.FILE)]

    def require_success(self) -> None:
        """Raises Failure if measuring this host failed.

        It also fails the last host if every node was busy or otherwise skipped, except in check mode.
        """
        if measurements.NodeMeasurement.read(self.variables[VARIABLE]).error:
            raise Failure("It could not be measured.")
        if self.is_check_mode or not self.is_last_host:
            return
        if not any(node.measured or node.error for node in self._nodes().values()):
            raise Failure("No node could be measured.")

    def _nodes(self) -> dict[str, measurements.NodeMeasurement]:
        """Returns what the playbook has found on each host."""
        return {
            host: measurements.NodeMeasurement.read(result) for host, result in self.results_of(self.all_hosts).items()
        }
