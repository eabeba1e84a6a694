# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: _next_hosts
short_description: "[INTERNAL] The hosts of the next play of a roll-out"
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Keeps those of the given hosts that the run goes on with. It leaves out nodes that are refused, failed or
    unreachable, and keeps none once the roll-out has stopped, or where no execute node has a plan.
options:
  _terms:
    description: The hosts to choose from. By default they are O(nodes).
    type: list
    elements: str
  nodes:
    description: The execute nodes of this playbook. What an earlier playbook found on other nodes has no effect.
    type: list
    elements: str
    required: true
  label:
    description: Keep only the nodes with a change V(pending), a restart V(due), or the role defrag (V(has_defrag)).
    type: str
    choices: [pending, due, has_defrag]
"""

EXAMPLES = r"""
- name: Change the nodes that need it
  hosts: "{{ query('corepin.htcondor._next_hosts', nodes=groups.htcondor_execute, label='pending') }}"
"""

RETURN = r"""
_list:
  description: The hosts, or a pattern that matches none, since a play's list must not be empty.
  type: list
  elements: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils import failures
from ..plugin_utils.progress import VARIABLE

NO_HOSTS = ["!all"]
LEFT_OUT = {"refused", "failed", "unreachable"}


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[list[str]], variables: dict[str, Any], **options: Any) -> list[str]:
        """Returns the hosts that the next play runs on, or a pattern that matches no host.

        The labels by which it chooses are each node's `Progress.labels`, from plugin_utils/progress.py.
        """
        self.set_options(direct=options)
        nodes, label, hostvars = self.get_option("nodes"), self.get_option("label"), variables.get("hostvars")
        found = {node: hostvars[node].get(VARIABLE, {}).get("labels") for node in nodes} if hostvars else {}
        labels = {node: set(each) for node, each in found.items() if each}
        left_out = {node for node, each in labels.items() if each & LEFT_OUT}
        if labels and (left_out == labels.keys() or self._rollout_has_stopped(labels, variables)):
            return NO_HOSTS
        hosts = (host for host in (terms[0] if terms else nodes) if host not in left_out)
        return [host for host in hosts if not label or label in labels.get(host, ())] or NO_HOSTS

    def _rollout_has_stopped(self, labels: dict[str, set[str]], variables: dict[str, Any]) -> bool:
        """Returns whether failures have stopped the roll-out.

        A play's `hosts` sees no inventory variables, so corepin_max_failures is also looked up on one of the nodes.
        """
        set_on_node = variables["hostvars"][next(iter(labels))].get(failures.VARIABLE)
        max_failures = self._templar.template(variables.get(failures.VARIABLE, set_on_node))
        return bool(failures.reason_to_stop(labels.values(), max_failures))
