"""Holds the base class of the collection's actions."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase

from ..progress import VARIABLE, Progress
from ..windows.options import is_windows

PYTHON = "corepin_python"  # This fact holds the Python for our modules, if Ansible's choice is too old.
_TOO_OLD = re.compile("future feature annotations|requires Python 3|object is not subscriptable|cannot import name")
# This shell command prints the path of the first Python that is 3.9 or later.
FIND_PYTHON = (
    "for python in /usr/bin/python3 /usr/bin/python3.9 /usr/bin/python3.1?; do"
    " $python -c 'import graphlib' 2> /dev/null && echo $python && break; done"  # Python 3.9 added graphlib.
)


class Failure(Exception):
    """A step has failed. `result` is the result of the Ansible module that failed, if one did."""

    def __init__(self, message: object, result: dict[str, Any] | None = None) -> None:
        super().__init__(" ".join(str(message).split()))
        self.result = result or {}


class Step(ActionBase):  # type: ignore[misc]
    """A step is a task that runs several modules, and yet takes only one line of output for each host."""

    ARGUMENTS: dict[str, Any] = {}  # noqa: RUF012

    def act(self) -> dict[str, Any]:
        """Does the step's work and returns the task's result, or raises Failure."""
        raise NotImplementedError

    def failure_result(self, failure: Failure) -> dict[str, Any]:
        """Returns the task's result after `act` has raised a Failure."""
        return {"unreachable" if failure.result.get("unreachable") else "failed": True, "msg": str(failure)}

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        """Validates the arguments, calls `act`, and adds the facts that the modules have gathered to the result."""
        super().run(tmp, task_vars)
        _, self.arguments = self.validate_argument_spec(self.ARGUMENTS)
        self.variables = task_vars or {}
        self.facts: dict[str, Any] = {}
        try:
            result = self.act()
        except Failure as failure:
            result = self.failure_result(failure)
        return {"changed": False, **result, **({"ansible_facts": self.facts} if self.facts else {})}

    def run_module(self, name: str, /, **arguments: object) -> dict[str, Any]:
        """Runs an Ansible module on the host and returns its result, or raises Failure.

        If the host's Python is too old, the module runs again under a newer one. Ansible's own errors become a Failure
        too, since before 2.19 Ansible would take the error text of an unreachable host for a template.
        """
        try:
            result = self._run_module_once(name, arguments)
            if result.get("failed") and _TOO_OLD.search(str(result)):
                self.facts[PYTHON] = self._new_enough_python()
                result = self._run_module_once(name, arguments)
        except AnsibleError as error:
            raise Failure(error, {"unreachable": isinstance(error, AnsibleConnectionFailure)}) from None
        if result.get("failed"):
            raise Failure(f"{result.get('msg')} {result.get('module_stderr', '')}", result)
        return result

    def run_read_only(self, *command: str) -> dict[str, Any]:
        """Runs a command that changes nothing, in check mode too, and returns the command module's result."""
        was_check_mode = self._task.check_mode
        self._task.check_mode = False
        try:
            return self.run_module("ansible.legacy.command", argv=list(command))
        finally:
            self._task.check_mode = was_check_mode

    def _run_module_once(self, name: str, arguments: dict[str, object]) -> dict[str, Any]:
        """Runs a module once, under the Python that was chosen for the host, and keeps the facts that it returns."""
        python = self.facts.get(PYTHON) or self.variables["ansible_facts"].get(PYTHON)
        variables = {**self.variables, "ansible_python_interpreter": python} if python else self.variables
        result: dict[str, Any] = self._execute_module(name, arguments, task_vars=variables)
        self.facts.update(result.get("ansible_facts", {}))
        return result

    def _new_enough_python(self) -> str:
        """Returns the path of a Python 3.9 or later on the host, or raises Failure.

        On EL8, ansible-core 2.16 picks Python 3.6 although a newer one is installed. Tasks outside this collection keep
        Ansible's choice.
        """
        found = self._low_level_execute_command(FIND_PYTHON, sudoable=False)["stdout"].split()
        if not found:
            raise Failure("This node has no Python 3.9 or later in /usr/bin. Install one, such as python3.12.")
        return str(found[-1])

    def variable(self, name: str, default: object = None) -> Any:
        """Returns the templated value of one of the host's variables, or `default` if it is not set."""
        if name not in self.variables:
            return default
        try:
            return self._templar.template(self.variables[name])
        except AnsibleError as error:
            raise Failure(f"{name} cannot be read: {error}") from None

    @property
    def is_check_mode(self) -> bool:
        """Returns whether the task runs in check mode, by --check or by `check_mode` on or around the task."""
        return bool(self._task.check_mode)

    @property
    def host(self) -> str:
        return str(self.variables["inventory_hostname"])

    @property
    def is_windows(self) -> bool:
        return is_windows(self.variable("ansible_connection"), self.variable("ansible_shell_type"))

    @property
    def progress(self) -> Progress | None:
        """Returns the progress that the previous step registered for this host, if any."""
        return Progress.read(self.variables.get(VARIABLE))

    def results_of(self, hosts: Iterable[str]) -> dict[str, Any]:
        """Returns the result that each host last registered in __corepin_node. Hosts without one are left out."""
        found = {str(host): self.variables["hostvars"][host].get(VARIABLE) for host in hosts}
        return {host: result for host, result in found.items() if result}

    def progress_of(self, hosts: Iterable[str]) -> dict[str, Progress]:
        """Returns the progress of each host. Hosts without any are left out."""
        found = {host: Progress.read(result) for host, result in self.results_of(hosts).items()}
        return {host: progress for host, progress in found.items() if progress}
