# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Restarts a node's startd, if the node is in this wave."""

from __future__ import annotations

import base64
import time
from dataclasses import replace
from typing import Any

from ansible import constants

from ..module_utils.restart.states import Turn
from ..plugin_utils import ledger, programs
from ..plugin_utils.progress import Progress, Verdict
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = {"wave": {"type": "list", "elements": "str", "required": True}}

    def act(self) -> dict[str, Any]:
        progress = self.progress or Progress(Verdict.UNCHANGED)
        plan = progress.plan
        if not plan or self.host not in self.arguments["wave"]:
            return progress.result()
        program = base64.b64encode(programs.command(plan.service.python)).decode()
        turn = Turn.FAILED
        try:
            done = self.module("corepin.htcondor.node_restart", plan=plan.dumps(), program=program)
            turn = Turn(done["turn"])
        finally:
            with ledger.opened(constants.ANSIBLE_HOME, save=not self.variables["ansible_check_mode"]) as restarts:
                restarts.settle(self.host, turn.is_out_of_service)
        plan = replace(
            plan, restart=replace(plan.restart, turn=turn, owed=plan.restart.owed if done["is_owed"] else [])
        )
        verdict = Verdict.CHANGED if done["changed"] else progress.verdict
        return {"changed": done["changed"], **Progress(verdict, plan, known_at=time.time()).result()}

    def failed(self, failure: Failure) -> dict[str, Any]:
        return {"failed": True, "msg": str(failure), **Progress(Verdict.FAILED, message=str(failure)).result()}
