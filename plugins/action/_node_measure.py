# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the two steps of the `measure` playbook.

The playbook runs this action twice. The first task is always in check mode, and finds out whether each node is idle.
The second measures on the first idle node of each shape.

A shape is a kind of hardware, as `shape` in plugin_utils/output/export.py names it. A node is passed over if it is
busy, is unreachable or runs Windows.
"""

from __future__ import annotations

import json
from typing import Any

from ..module_utils.analysis.measurement.settings import ARGUMENTS
from ..plugin_utils.output.export import shape
from ..plugin_utils.output.measurements import NodeMeasurement
from ..plugin_utils.progress import VARIABLE
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = ARGUMENTS

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Runs the action without its empty arguments, which count as unset, as they do in the roles."""
        self._task.args = {name: value for name, value in self._task.args.items() if value not in (None, "")}
        return super().run(tmp, task_vars)

    def act(self) -> dict[str, Any]:
        """Returns what is known of the node after this step.

        In check mode it finds the node's shape, and whether it is idle. Otherwise it measures if this node is the one
        to measure for its shape, and repeats the earlier finding if it is not. A Windows node is always passed over.

        A failure becomes part of the result. The playbook's last task says what went wrong, and fails the host.
        """
        if self.is_windows:
            return NodeMeasurement(passed_over="Windows nodes cannot be measured").result()
        node = NodeMeasurement() if self.is_check_mode else self._registered_node(self.host)
        try:
            if self.is_check_mode:
                found = self._run_on_node()
                node = NodeMeasurement(shape(json.loads(found["topology"])), found.get("busy"))
            elif node.is_idle and self.host == self._host_to_measure(node.shape):
                found = self._run_on_node()
                node = NodeMeasurement(
                    node.shape, found.get("busy"), measured=json.loads(found.get("measured", "null"))
                )
        except Failure as failure:
            cause = str(failure.result.get("msg") or failure)
            node = (
                NodeMeasurement(node.shape, cause)
                if failure.result.get("unreachable")
                else NodeMeasurement(node.shape, error=cause)
            )
        return node.result()

    def _host_to_measure(self, wanted: str | None) -> str:
        """Returns the first host of the `wanted` shape that was not passed over.

        A host that has been measured already stays the answer, so that no second host of its shape is measured.
        """
        nodes = ((str(host), self._registered_node(host)) for host in self.variables["ansible_play_hosts"])
        return next(host for host, node in nodes if node.shape == wanted and not node.passed_over)

    def _run_on_node(self) -> dict[str, Any]:
        """Runs the module _node_measure on the node, and returns its result."""
        given = {name: value for name, value in self.arguments.items() if value is not None}
        return self.run_module("corepin.htcondor._node_measure", **given)

    def _registered_node(self, host: str) -> NodeMeasurement:
        """Returns what this action last registered for the host."""
        return NodeMeasurement.read(self.variables["hostvars"][host].get(VARIABLE))
