# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looks whether a node is idle or, once all have been looked at, measures on the first idle one of each shape."""

from __future__ import annotations

import json
from typing import Any

from ..module_utils.analysis.measurement.settings import ARGUMENTS
from ..plugin_utils.output.export import shape
from ..plugin_utils.output.measurements import Node
from ..plugin_utils.progress import VARIABLE
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = ARGUMENTS

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """An empty value counts as unset, as it does in the roles."""
        self._task.args = {name: value for name, value in self._task.args.items() if value not in (None, "")}
        return super().run(tmp, task_vars)

    def act(self) -> dict[str, Any]:
        """A failure becomes part of the result. The playbook's last task says what went wrong, and fails the host."""
        if self.is_windows:
            return Node(passed_over="Windows nodes cannot be measured").result()
        node = Node() if self.is_check else self._found(self.host)
        try:
            if self.is_check:
                found = self._call()
                node = Node(shape(json.loads(found["topology"])), found.get("busy"))
            elif node.is_idle and self.host == self._first_of(node.shape):
                found = self._call()
                node = Node(node.shape, found.get("busy"), measured=json.loads(found.get("measured", "null")))
        except Failure as failure:
            cause = str(failure.result.get("msg") or failure)
            node = Node(node.shape, cause) if failure.result.get("unreachable") else Node(node.shape, error=cause)
        return node.result()

    def _first_of(self, wanted: str | None) -> str:
        """That host may have its result already."""
        nodes = ((str(host), self._found(host)) for host in self.variables["ansible_play_hosts"])
        return next(host for host, node in nodes if node.shape == wanted and not node.passed_over)

    def _call(self) -> dict[str, Any]:
        given = {name: value for name, value in self.arguments.items() if value is not None}
        return self.module("corepin.htcondor._node_measure", **given)

    def _found(self, host: str) -> Node:
        return Node.read(self.variables["hostvars"][host].get(VARIABLE))
