# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Restarts a node's startd, if the node is in this wave."""

from __future__ import annotations

import base64
import time
from dataclasses import replace
from typing import Any

from ..module_utils.restart.states import RestartStage
from ..plugin_utils import programs
from ..plugin_utils.progress import NodeVerdict, Progress
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = {"wave": {"type": "list", "elements": "str", "required": True}}

    def act(self) -> dict[str, Any]:
        progress = self.progress or Progress(NodeVerdict.UNCHANGED)
        plan = progress.plan
        if not plan or self.host not in self.arguments["wave"]:
            return progress.result()
        program = base64.b64encode(programs.command(plan.service.python)).decode()
        began = time.time()
        done = self.module("corepin.htcondor._node_restart", plan=plan.dumps(), program=program)
        stage, owed = RestartStage(done["stage"]), plan.restart.owed if done["is_owed"] else []
        progress = Progress(
            NodeVerdict.CHANGED if done["changed"] else progress.verdict,
            replace(plan, restart=replace(plan.restart, stage=stage, owed=owed, held_back=done.get("held_back", ""))),
            found_full_at=began if done.get("is_full") else 0,
            came_back_at=time.time() if stage is RestartStage.NONE else 0,
        )
        return {"changed": done["changed"], **progress.result()}

    def failed(self, failure: Failure) -> dict[str, Any]:
        return {"failed": True, "msg": str(failure), **Progress(NodeVerdict.FAILED, message=str(failure)).result()}
