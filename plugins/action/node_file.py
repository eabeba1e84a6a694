# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Puts one of the collection's files on a node, through Ansible's own `copy`."""

from __future__ import annotations

import tempfile
from typing import Any

from ansible.plugins.action import copy

from ..plugin_utils import changes


class ActionModule(copy.ActionModule):  # type: ignore[misc]
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Any:
        _, arguments = self.validate_argument_spec({"file": {"type": "dict", "required": True}})
        file = arguments["file"]
        with tempfile.NamedTemporaryFile() as source:
            source.write(changes.content(file))
            source.flush()
            owner = {"owner": "root", "group": "root"}
            self._task.args = {"src": source.name, "dest": file["path"], "mode": file["mode"], **owner}
            return super().run(tmp, task_vars)
