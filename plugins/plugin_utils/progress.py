"""Tracks how far a run has got with one node.

Each step reads the progress from the registered variable __corepin_node, and returns the new progress.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..module_utils.restart.states import RestartStage
from ..module_utils.rollout.node_plan import NodePlan

VARIABLE = "__corepin_node"


class NodeVerdict(str, Enum):
    """A verdict says what a run has done to a node so far, or why it cannot change the node."""

    UNCHANGED = "unchanged"
    PENDING = "pending"
    CHANGED = "changed"
    REFUSED = "refused"
    REJECTED = "rejected"  # The node's startd has died of these settings before.
    FAILED = "failed"
    UNREACHABLE = "unreachable"


@dataclass(frozen=True)
class Progress:
    """A Progress is a node's state within one run: its verdict, its plan, and any failure."""

    verdict: NodeVerdict
    plan: NodePlan | None = None
    message: str = ""  # This says why the node was refused or has failed.
    is_fatal: bool = False  # This failure stops the run, however few nodes have failed.
    # This is the controller's time at which this run put the node in line for its restart, or 0 if it has not.
    joined_at: float = 0

    @classmethod
    def failure(cls, message: str, stops_the_run: bool) -> Progress:
        """Returns the progress of a node whose change has failed."""
        return cls(NodeVerdict.FAILED, message=message, is_fatal=stops_the_run)

    @property
    def stage(self) -> RestartStage:
        """Returns the stage of the restart of the node's startd."""
        return self.plan.restart.stage if self.plan else RestartStage.NONE

    @property
    def is_due(self) -> bool:
        """Returns whether the node should now be put in line: its restart is due, and no change is still pending."""
        return self.stage is RestartStage.DUE and self.verdict is not NodeVerdict.PENDING

    @property
    def labels(self) -> list[str]:
        """Returns the labels by which lookup/_next_hosts.py chooses the hosts of later plays."""
        applies = {
            self.verdict.value: True,
            "fatal": self.is_fatal or self.verdict is NodeVerdict.REJECTED,
            "due": self.is_due,
            "has_defrag": bool(self.plan and self.plan.has_defrag),
        }
        return [label for label, is_true in applies.items() if is_true]

    def as_fact(self) -> dict[str, Any]:
        """Returns the value of the documented fact execute_node_result."""
        plan, verdict = self.plan, self.verdict
        return {
            "changed": verdict is NodeVerdict.CHANGED,
            "pending": verdict is NodeVerdict.PENDING,
            "restart_owed": bool(plan.restart.needed_for) if plan else None,
            "refused": self.message if verdict in (NodeVerdict.REFUSED, NodeVerdict.REJECTED) else None,
            "failed": self.message if verdict in (NodeVerdict.FAILED, NodeVerdict.UNREACHABLE) else None,
            "notes": plan.notes if plan else [],
            "job_cpus": plan and plan.job_cpus,
            "slot_cpus": plan and plan.num_cpus,
        }

    def result(self) -> dict[str, Any]:
        """Returns this progress as a task's result.

        The key `progress` holds JSON text, so that Ansible passes it on without templating it.
        """
        stored = {**vars(self), "plan": self.plan and self.plan.dumps()}
        return {"progress": json.dumps(stored), "labels": self.labels, "result": self.as_fact()}

    @classmethod
    def read(cls, result: Any) -> Progress | None:
        """Returns the progress in a registered task result, or None if the result has none."""
        if not result or "progress" not in result:
            return None
        stored = json.loads(result["progress"])
        verdict, plan = stored.pop("verdict"), stored.pop("plan")
        return cls(NodeVerdict(verdict), plan and NodePlan.loads(plan), **stored)
