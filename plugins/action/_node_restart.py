# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Puts a node in line for the restart of its startd, or follows that restart for a while."""

from __future__ import annotations

import base64
import time
from dataclasses import replace
from typing import Any

from ..module_utils.restart.states import RestartStage
from ..module_utils.rollout.node_plan import NodePlan
from ..plugin_utils import programs
from ..plugin_utils.progress import NodeVerdict, Progress
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = {"step": {"choices": ["join", "follow"], "required": True}}

    def act(self) -> dict[str, Any]:
        """Puts the node in line if the step is "join" and its restart is due.

        Otherwise it follows the restart if this run has put the node in line, and does nothing if it has not.
        """
        progress = self.progress or Progress(NodeVerdict.UNCHANGED)
        if progress.plan and self.arguments["step"] == "join" and progress.is_due:
            return self._join(progress, progress.plan)
        if progress.plan and progress.joined_at:
            return self._follow(progress, progress.plan)
        return progress.result()

    def failure_result(self, failure: Failure) -> dict[str, Any]:
        """Returns a result that records the failure, which stops the run if the startd rejected the settings."""
        return Progress.failure(str(failure), stops_the_run=bool(failure.result.get("rejected"))).result()

    def _join(self, progress: Progress, plan: NodePlan) -> dict[str, Any]:
        """Starts the node's systemd unit corepin-restart, which waits for its turn, and records when it did so.

        In check mode it only reports the node as in line.
        """
        if self.is_check_mode:
            in_line = replace(plan, restart=replace(plan.restart, stage=RestartStage.IN_LINE))
            return {"changed": True, **Progress(NodeVerdict.CHANGED, in_line).result()}
        program = base64.b64encode(programs.command(plan.service.python)).decode()
        changed = self.run_module("corepin.htcondor._node_restart", plan=plan.dumps(), program=program)["changed"]
        verdict = NodeVerdict.CHANGED if changed else progress.verdict
        return {"changed": changed, **Progress(verdict, plan, joined_at=time.time()).result()}

    def _follow(self, progress: Progress, plan: NodePlan) -> dict[str, Any]:
        """Waits a while for the restart to end, and returns a result with the stage that it has reached.

        The timeout is `plan.restart.wait` seconds from when the node joined the line, so the waits of many nodes do not
        add up. `follow` in module_utils/restart/unit.py says when a node waits beyond it.
        """
        timeout = progress.joined_at + plan.restart.wait - time.time()
        found = self.run_module("corepin.htcondor._node_restart", timeout=timeout)
        restart = replace(
            plan.restart,
            stage=RestartStage(found["stage"]),
            needed_for=plan.restart.needed_for if found["is_still_needed"] else [],
            why_delayed=found["why_delayed"],
        )
        return Progress(progress.verdict, replace(plan, restart=restart)).result()
