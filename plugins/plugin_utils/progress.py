"""How far a run has got with one node. Each step takes it from the variable __corepin_node, and returns it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..module_utils.restart.states import RestartStage
from ..module_utils.rollout.node_plan import NodePlan

VARIABLE = "__corepin_node"


class NodeVerdict(str, Enum):
    UNCHANGED = "unchanged"
    PENDING = "pending"
    CHANGED = "changed"
    REFUSED = "refused"
    REJECTED = "rejected"  # its startd has died of these settings before
    FAILED = "failed"
    UNREACHABLE = "unreachable"

    @property
    def stops_the_roll_out(self) -> bool:
        return self in (NodeVerdict.REJECTED, NodeVerdict.FAILED)


@dataclass(frozen=True)
class Progress:
    verdict: NodeVerdict
    plan: NodePlan | None = None
    message: str = ""  # why it has failed
    # By the controller's clock: when it asked for a place in vain, and when its restart had ended.
    found_full_at: float = 0
    came_back_at: float = 0

    @property
    def stage(self) -> RestartStage:
        return self.plan.restart.stage if self.plan else RestartStage.NONE

    def public(self) -> dict[str, Any]:
        """The fact execute_node_result."""
        plan, verdict = self.plan, self.verdict
        return {
            "changed": verdict is NodeVerdict.CHANGED,
            "pending": verdict is NodeVerdict.PENDING,
            "restart_owed": bool(plan and plan.restart.owed),
            "refused": self.message if verdict in (NodeVerdict.REFUSED, NodeVerdict.REJECTED) else None,
            "failed": self.message if verdict in (NodeVerdict.FAILED, NodeVerdict.UNREACHABLE) else None,
            "notes": plan.notes if plan else [],
            "job_cpus": plan and plan.job_cpus,
            "slot_cpus": plan and plan.num_cpus,
        }

    def result(self) -> dict[str, Any]:
        """A task's result. `progress` is text, so that Ansible passes it on without looking inside."""
        stored = [self.verdict, self.plan and self.plan.dumps(), self.message, self.found_full_at, self.came_back_at]
        needs = ["stopped" if self.verdict.stops_the_roll_out else self.verdict.value]
        needs += ["due"] if self.stage is RestartStage.DUE else []
        return {"progress": json.dumps(stored), "needs": needs, "result": self.public()}

    @classmethod
    def read(cls, result: Any) -> Progress | None:
        if not result or "progress" not in result:
            return None
        verdict, plan, message, *times = json.loads(result["progress"])
        return cls(NodeVerdict(verdict), plan and NodePlan.loads(plan), message, *times)
