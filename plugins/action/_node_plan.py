# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Plans a node, and changes nothing."""

from __future__ import annotations

import json
from typing import Any

from ..module_utils import paths
from ..plugin_utils.progress import NodeVerdict, Progress
from ..plugin_utils.report import record
from ..plugin_utils.steps import planning
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = {
        "options": {"type": "dict", "default": {}},
        "report": {"type": "bool", "default": False},
    }

    def act(self) -> dict[str, Any]:
        return self._result(planning.plan(self))

    def failure_result(self, failure: Failure) -> dict[str, Any]:
        """Returns a result that records the refusal, so that a later task fails the node once, in plain words."""
        return self._result(planning.failed_progress(failure))

    def _result(self, progress: Progress) -> dict[str, Any]:
        """Returns the task's result.

        With `report`, it adds the node's entry in the report and its drift, as plugin_utils/report/record.py makes
        them.
        """
        if not self.arguments["report"]:
            return progress.result()
        entry = record.record(progress, self._status(progress), self.facts.get("cpu_topology"))
        return {**progress.result(), "record": json.dumps(entry), "drift": record.drift(entry)}

    def _status(self, progress: Progress) -> dict[str, Any]:
        """Returns the result of `corepin status --json` on the node, even if it fails, or {} if it cannot be run."""
        if self.is_windows or progress.verdict is NodeVerdict.UNREACHABLE:
            return {}
        try:
            return self.run_read_only(paths.COMMAND, "status", "--json")
        except Failure as failure:
            return {**failure.result, "msg": str(failure)}
