# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Installs one file in HTCondor's config directory. It uses only Ansible's own modules, so any Python will do."""

from __future__ import annotations

from typing import Any

from ..module_utils.condor import two_readings
from ..module_utils.condor.config import own_directory
from ..module_utils.condor.tools import CondorError
from ..plugin_utils.steps.base import Failure, Step


class ActionModule(Step):
    ARGUMENTS = {
        **{name: {"type": "str", "required": True} for name in ("name", "text")},
        "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
        **{name: {"type": "bool", "default": False} for name in ("reload", "extend_again")},
    }

    def act(self) -> dict[str, Any]:
        """Writes or removes the file, and reloads HTCondor if that is asked for and the file has changed.

        A removal does nothing on a host without HTCondor, but a write fails there.
        """
        is_wanted = self.arguments["state"] == "present"
        try:
            directory = own_directory(
                self.run_read_only("condor_config_val", "LOCAL_CONFIG_DIR")["stdout"], self._is_directory
            )
        except (Failure, CondorError) as failure:
            result = getattr(failure, "result", {})
            if is_wanted or result.get("unreachable"):
                problem = "HTCondor is not installed, or has no config directory"
                raise Failure(f"{problem}: {result.get('stderr') or failure}", result) from None
            return {}
        path = f"{directory}/{self.arguments['name']}"
        result = self._write(path) if is_wanted else self.run_module("ansible.legacy.file", path=path, state="absent")
        if result.get("changed") and self.arguments["reload"] and not self.is_check_mode:
            # The service module would start an HTCondor that is stopped.
            self.run_module("ansible.legacy.command", argv=["systemctl", "try-reload-or-restart", "condor.service"])
        return result

    def _is_directory(self, path: str) -> bool:
        return bool(self.run_module("ansible.legacy.stat", path=path, follow=True)["stat"].get("isdir"))

    def _write(self, path: str) -> dict[str, Any]:
        """Writes the file, and returns the result of the copy.

        With `extend_again`, the file makes HTCondor read its lines of the form `KNOB = $(KNOB) ...` a second time,
        after condor_config.local. Otherwise a line in condor_config.local could set the knob anew, and undo them.
        """
        if not self.arguments["extend_again"]:
            return self._copy(path, self.arguments["text"])
        result = self._copy(path, text := self._extended_text(path))
        # Only a file that is in place shows whether HTCondor reads it a second time.
        if result.get("changed") and (corrected := self._extended_text(path)) != text:
            return self._copy(path, corrected)
        return result

    def _extended_text(self, path: str) -> str:
        """Returns the file's text as module_utils/condor/two_readings.py adapts it to this host's configuration."""
        answer = self.run_read_only("condor_config_val", *two_readings.QUERY)["stdout"]
        return two_readings.extending_again(self.arguments["text"], path, answer)

    def _copy(self, path: str, text: str) -> dict[str, Any]:
        """Installs the text at `path` with Ansible's copy action, once condor_config_val has accepted it."""
        owner = {"owner": "root", "group": "root", "mode": "0644"}
        # The text is checked by itself. LOCAL_CONFIG_FILE is emptied, since it may name this file before it exists.
        check = "sh -c '(cat %s; echo; echo LOCAL_CONFIG_FILE =) | condor_config_val -root-config /dev/stdin NUM_CPUS'"
        task = self._task.copy()
        task.args = {"dest": path, "content": text, "validate": check, **owner}
        action = self._shared_loader_obj.action_loader.get(
            "ansible.legacy.copy",
            task,
            self._connection,
            self._play_context,
            self._loader,
            self._templar,
            self._shared_loader_obj,
        )
        return dict(action.run(task_vars=self.variables))
