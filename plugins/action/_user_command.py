# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Installs `corepin` for an access point's users. It uses only Ansible's own modules, so any Python will do."""

from __future__ import annotations

import tempfile
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils import paths
from ..plugin_utils import programs
from ..plugin_utils.steps.base import FIND_PYTHON

ARGUMENTS = {"state": {"type": "str", "choices": ["present", "absent"], "default": "present"}}
NO_PYTHON = "corepin is not installed, since it needs Python 3.9 or later in /usr/bin. Install one, such as python3.12."


class ActionModule(ActionBase):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Installs or removes the command, unless the host has the pinning service.

        If the host has no Python that can run the command, it warns and installs nothing.
        """
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(ARGUMENTS)
        # On a node that pins jobs the command is also the service, so the role execute_node manages it.
        if self._paths_printed_by(f"ls {paths.SERVICE_UNIT}"):
            return {"changed": False}
        if arguments["state"] == "absent":
            removal = {"path": paths.COMMAND, "state": "absent"}
            return dict(self._execute_module("ansible.legacy.file", removal, task_vars=task_vars))
        if not (found := self._paths_printed_by(FIND_PYTHON)):
            return {"changed": False, "warnings": [NO_PYTHON]}
        with tempfile.NamedTemporaryFile() as file:
            file.write(programs.command(found[-1]))
            file.flush()
            return self._copy(file.name, task_vars)

    def _paths_printed_by(self, command: str) -> list[str]:
        """Runs a shell command, and returns the paths of Python or of the service's unit that it prints.

        All other output is ignored, since a login may add text of its own.
        """
        output = self._low_level_execute_command(f"{{ {command}; }} 2> /dev/null", sudoable=False)["stdout"]
        return [word for word in output.split() if word.startswith(("/usr/bin/python3", paths.SERVICE_UNIT))]

    def _copy(self, source: str, task_vars: dict[str, Any] | None) -> dict[str, Any]:
        """Installs the controller's file `source` as the command, with Ansible's copy action."""
        task = self._task.copy()
        task.args = {"src": source, "dest": paths.COMMAND, "owner": "root", "group": "root", "mode": "0755"}
        task.diff = False
        shared = self._connection, self._play_context, self._loader, self._templar, self._shared_loader_obj
        action = self._shared_loader_obj.action_loader.get("ansible.legacy.copy", task, *shared)
        return dict(action.run(task_vars=task_vars))
