#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: startd_restart
short_description: Restart the startd once its jobs have ended
version_added: 0.1.0
author: The corepin contributors (!UNKNOWN)
description:
  - Starts the transient unit C(corepin-restart), unless it runs already, and follows it for a bounded time.
  - This module serves the collection's roles, and may change between releases.
options:
  python:
    description: The node's system interpreter.
    type: path
    required: true
  arguments:
    description: Those of C(corepin restart).
    type: list
    elements: str
    required: true
  wait:
    description: Seconds to wait for running jobs.
    type: float
    default: 60
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Restart the startd
  corepin.htcondor.startd_restart:
    python: "{{ planned.node.service.python }}"
    arguments: "{{ planned.node.restart.arguments }}"
  become: true
"""

RETURN = r"""
outcome:
  description: V(restarted), V(restarting) while jobs still run, V(stopped) or V(failed).
  returned: always
  type: str
"""

import subprocess

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.rollout import restart


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "python": {"type": "path", "required": True},
            "arguments": {"type": "list", "elements": "str", "required": True},
            "wait": {"type": "float", "default": 60},
        },
        supports_check_mode=True,
    )
    changed = not restart.under_way()
    if module.check_mode:
        module.exit_json(changed=changed, outcome="restarting")
    try:
        if changed:
            restart.begin(module.params["python"], module.params["arguments"])
    except subprocess.CalledProcessError as error:
        module.fail_json(outcome="failed", msg=f"The restart cannot be started: {error.stderr}")
    result = restart.follow(module.params["wait"])
    finish = module.fail_json if result["outcome"] == "failed" else module.exit_json
    finish(changed=changed, outcome=result["outcome"], msg=result["message"])


if __name__ == "__main__":
    main()
