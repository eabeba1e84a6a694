"""What the collection's actions share."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..progress import VARIABLE, Progress
from ..windows.options import is_windows

PYTHON = "corepin_python"  # a fact
_TOO_OLD = re.compile("future feature annotations|requires Python 3|object is not subscriptable|cannot import name")
FIND_PYTHON = (
    "for python in /usr/bin/python3 /usr/bin/python3.9 /usr/bin/python3.1?; do"
    " $python -c 'import graphlib' 2> /dev/null && echo $python && break; done"  # graphlib came with 3.9
)


class Failure(Exception):
    """`result` is that of the module that failed."""

    def __init__(self, message: object, result: dict[str, Any] | None = None) -> None:
        super().__init__(" ".join(str(message).split()))
        self.result = result or {}


class Step(ActionBase):  # type: ignore[misc]
    """A task that runs several modules, and so takes one line of the output for each host."""

    ARGUMENTS: dict[str, Any] = {}  # noqa: RUF012

    def act(self) -> dict[str, Any]:
        raise NotImplementedError

    def failed(self, failure: Failure) -> dict[str, Any]:
        return {"unreachable" if failure.result.get("unreachable") else "failed": True, "msg": str(failure)}

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, self.arguments = self.validate_argument_spec(self.ARGUMENTS)
        self.variables = task_vars or {}
        self.facts: dict[str, Any] = {}
        try:
            result = self.act()
        except Failure as failure:
            result = self.failed(failure)
        return {"changed": False, **result, **({"ansible_facts": self.facts} if self.facts else {})}

    def module(self, name: str, /, **arguments: object) -> dict[str, Any]:
        """Errors become results: before 2.19, Ansible would take the words of an unreachable host for a template."""
        try:
            result = self._run_module(name, arguments)
            if result.get("failed") and _TOO_OLD.search(str(result)):
                self.facts[PYTHON] = self._new_enough_python()
                result = self._run_module(name, arguments)
        except AnsibleError as error:
            raise Failure(error, {"unreachable": isinstance(error, AnsibleConnectionFailure)}) from None
        if result.get("failed"):
            raise Failure(f"{result.get('msg')} {result.get('module_stderr', '')}", result)
        return result

    def read(self, *command: str) -> dict[str, Any]:
        """Runs a command that changes nothing, in check mode too."""
        is_check, self._task.check_mode = self._task.check_mode, False
        try:
            return self.module("ansible.legacy.command", argv=list(command))
        finally:
            self._task.check_mode = is_check

    def _run_module(self, name: str, arguments: dict[str, object]) -> dict[str, Any]:
        python = self.facts.get(PYTHON) or self.variables["ansible_facts"].get(PYTHON)
        variables = {**self.variables, "ansible_python_interpreter": python} if python else self.variables
        result: dict[str, Any] = self._execute_module(name, arguments, task_vars=variables)
        self.facts.update(result.get("ansible_facts", {}))
        return result

    def _new_enough_python(self) -> str:
        """On EL8, ansible-core 2.16 picks Python 3.6 although a newer one is installed. Other tasks keep that one."""
        found = self._low_level_execute_command(FIND_PYTHON, sudoable=False)["stdout"].split()
        if not found:
            raise Failure("This node has no Python 3.9 or later in /usr/bin. Install one, such as python3.12.")
        return str(found[-1])

    def variable(self, name: str, default: object = None) -> Any:
        if name not in self.variables:
            return default
        try:
            return self._templar.template(self.variables[name])
        except AnsibleError as error:
            raise Failure(f"{name} cannot be read: {error}") from None

    @property
    def is_check(self) -> bool:
        """By --check, or by `check_mode` on the task or around it."""
        return bool(self._task.check_mode)

    @property
    def host(self) -> str:
        return str(self.variables["inventory_hostname"])

    @property
    def is_windows(self) -> bool:
        return is_windows(self.variable("ansible_connection"), self.variable("ansible_shell_type"))

    @property
    def progress(self) -> Progress | None:
        return Progress.read(self.variables.get(VARIABLE))

    def results_of(self, hosts: Iterable[str]) -> dict[str, Any]:
        """What each of these hosts has registered last, where it has."""
        found = {str(host): self.variables["hostvars"][host].get(VARIABLE) for host in hosts}
        return {host: result for host, result in found.items() if result}

    def progress_of(self, hosts: Iterable[str]) -> dict[str, Progress]:
        found = {host: Progress.read(result) for host, result in self.results_of(hosts).items()}
        return {host: progress for host, progress in found.items() if progress}
