# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Carries out a node's plan."""

from __future__ import annotations

import base64
from dataclasses import replace
from typing import Any

from ..module_utils.restart.states import RestartStage
from ..module_utils.rollout.node_plan import NodePlan
from ..plugin_utils import programs
from ..plugin_utils.progress import NodeVerdict, Progress
from ..plugin_utils.steps import planning, topology
from ..plugin_utils.steps.base import Failure, Step

ATTEMPTS = 3


class ActionModule(Step):
    ARGUMENTS = {"options": {"type": "dict", "default": {}}, "programs_only": {"type": "bool", "default": False}}

    def act(self) -> dict[str, Any]:
        """Applies the node's plan if it has a pending change.

        It plans first if no earlier task has, and plans anew if another run has changed the node meanwhile. A node that
        is refused, rejected or unreachable is left alone.
        """
        progress = self.progress
        for _ in range(ATTEMPTS):
            progress = progress or planning.plan(self)
            if progress.verdict in (NodeVerdict.REFUSED, NodeVerdict.REJECTED, NodeVerdict.UNREACHABLE):
                return self._defer_failure(progress)
            if not progress.plan or progress.verdict is not NodeVerdict.PENDING:
                return progress.result()
            if result := self._apply(progress, progress.plan):
                return result
            progress = None
        raise Failure("Other runs keep changing this node. Run again when they have ended.")

    def failure_result(self, failure: Failure) -> dict[str, Any]:
        """Returns the result of a failed change.

        A node that stops answering while it is being changed has failed too. The failure stops the run if the node is
        in the first batch, or if its startd has rejected the settings.
        """
        is_first_batch = self.variables["ansible_play_hosts_all"][0] in self.variables["ansible_play_batch"]
        stops_the_run = is_first_batch or bool(failure.result.get("rejected"))
        return self._defer_failure(Progress.failure(str(failure), stops_the_run))

    def _defer_failure(self, progress: Progress) -> dict[str, Any]:
        """Returns a result that records the failure, so that the run's last task fails the node.

        The role pinning_wrapper has no such task, so with `programs_only` this task fails at once.
        """
        if self.arguments["programs_only"]:
            return {"failed": True, "msg": progress.message}
        return progress.result()

    def _apply(self, progress: Progress, plan: NodePlan) -> dict[str, Any] | None:
        """Applies the plan, installs hwloc if it is wanted, and returns the task's result.

        It returns None if another run has changed the node since the plan was made. With `programs_only`, it does
        nothing on a node that needs no service.
        """
        if self.arguments["programs_only"] and not plan.service.wanted:
            return progress.result()
        wants_hwloc = not self.arguments["programs_only"] and planning.wants_hwloc(self, plan)
        hwloc = topology.install_hwloc(self) if wants_hwloc else {}
        applied = self._apply_on_windows(plan) if self.is_windows else self._apply_on_linux(plan)
        if applied.get("is_stale"):
            return None
        changed = bool(applied["changed"] or hwloc.get("changed"))
        plan = replace(
            plan,
            notes=[*plan.notes, *([hwloc["msg"]] if "msg" in hwloc else [])],
            service=replace(plan.service, is_retiring=applied.get("is_retiring", plan.service.is_retiring)),
            restart=replace(
                plan.restart, stage=RestartStage(applied.get("stage", plan.restart.stage)), must_call_off=False
            ),
        )
        progress = replace(progress, plan=plan, verdict=NodeVerdict.CHANGED if changed else NodeVerdict.UNCHANGED)
        return {"changed": changed, **({"diff": applied["diff"]} if applied.get("diff") else {}), **progress.result()}

    def _apply_on_linux(self, plan: NodePlan) -> dict[str, Any]:
        """Runs the module _node_apply with the plan and the programs that it needs, and returns its result."""
        needed = {path: content for path, content in programs.installed(plan.service).items() if path in plan.outdated}
        encoded = {
            path: base64.b64encode(content).decode()
            for path, content in (needed | programs.temporary(plan.service)).items()
        }
        programs_only = self.arguments["programs_only"]
        return self.run_module(
            "corepin.htcondor._node_apply", plan=plan.dumps(), programs=encoded, programs_only=programs_only
        )

    def _apply_on_windows(self, plan: NodePlan) -> dict[str, Any]:
        """Runs the module _win_condor_config with the planned config file, and returns its result."""
        text = plan.texts.get(plan.config_file, "")
        return self.run_module(
            "corepin.htcondor._win_condor_config", path=plan.config_file, text=text, config_digest=plan.digest
        )
