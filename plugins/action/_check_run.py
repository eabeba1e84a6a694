# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refuses a run without execute nodes, or with a bad value in a variable that no node's plan would check."""

from __future__ import annotations

from typing import Any

from ..plugin_utils import run_variables
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = {
        "nodes": {"type": "list", "elements": "str"},
        "defrag_hosts": {"type": "list", "elements": "str", "default": []},
        "nodes_only": {"type": "bool", "default": False},
    }

    def act(self) -> dict[str, Any]:
        """Raises Failure if the list `nodes` is empty, or if a variable that steers the run has a bad value.

        The variables are checked as the play, the first execute node and each defrag host see them. With `nodes_only`,
        they are not checked.
        """
        nodes, hostvars = self.arguments["nodes"], self.variables["hostvars"]
        if nodes == []:  # Ansible would call a play without hosts a success.
            raise Failure(
                f"No host matches {self.variable('corepin_hosts', 'htcondor_execute')}. "
                "Put the execute nodes in the group htcondor_execute, or name them with -e corepin_hosts=PATTERN."
            )
        if self.arguments["nodes_only"]:
            return {}
        try:
            run_variables.check(self.variable)
            for host in [*(nodes or [])[:1], *self.arguments["defrag_hosts"]]:
                run_variables.check(hostvars[host].get)
        except ValueError as error:
            raise Failure(error) from None
        return {}
