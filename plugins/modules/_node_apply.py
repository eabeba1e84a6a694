#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _node_apply
short_description: "[INTERNAL] Carry out the plan of an execute node"
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Installs or removes the wrapper and its service, writes HTCondor's configuration, and has the startd read it.
  - Where another run has changed the node since M(corepin.htcondor._node_plan), it plans again.
options:
  options:
    description: The variables of the role C(execute_node), without their prefix.
    type: dict
    default: {}
  programs_only:
    description: Install the wrapper and its service, and leave HTCondor's configuration alone.
    type: bool
    default: false
extends_documentation_fragment: corepin.htcondor.attributes
attributes:
  diff_mode:
    support: full
"""

EXAMPLES = r"""
- name: Carry out the plan
  corepin.htcondor._node_apply:
  become: true
  register: __corepin_node
"""

import base64
import os
from collections.abc import Iterator

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import files
from ..module_utils.condor.tools import CondorError
from ..module_utils.restart import unit
from ..module_utils.restart.states import RestartStage
from ..module_utils.rollout.apply import Overtaken, apply
from ..module_utils.rollout.node_plan import NodePlan
from ..module_utils.systemd import SystemdError


def differences(plan: NodePlan, paths: list[str]) -> Iterator[dict[str, str]]:
    """A program's text would bury the rest, so it is only named."""
    for path in paths:
        if path in plan.texts:
            before, after = files.text_of(path) or "", plan.texts[path]
            yield {"before_header": path, "before": before, "after_header": path, "after": after}
        else:
            yield {"prepared": f"{'write' if path in plan.programs else 'remove'} {path}"}


def main() -> None:
    """The action of this name supplies the arguments, which are too long for the node's log."""
    arguments = {
        "plan": {"type": "str", "required": True, "no_log": True},
        "programs": {"type": "dict", "required": True, "no_log": True},
        "programs_only": {"type": "bool", "default": False},
    }
    module = AnsibleModule(arguments, supports_check_mode=True)
    plan, programs_only = NodePlan.loads(module.params["plan"]), module.params["programs_only"]
    paths = (
        [path for path in plan.outdated if path not in plan.configs] if programs_only else plan.outdated + plan.surplus
    )
    changed = bool(paths or not plan.service.ready) if programs_only else plan.changes_something
    diff = list(differences(plan, paths))
    if module.check_mode:
        module.exit_json(changed=changed, diff=diff)
    os.umask(0o022)
    try:
        apply(plan, {path: base64.b64decode(text) for path, text in module.params["programs"].items()}, programs_only)
    except Overtaken:
        module.exit_json(overtaken=True)
    except (CondorError, SystemdError, OSError) as error:
        module.fail_json(msg=str(error))
    for path in files.existing(*paths):
        module.set_default_selinux_context(path, False)
    had_begun = plan.restart.stage in (RestartStage.RESTARTING, RestartStage.CALLING_OFF, RestartStage.STRANDED)
    module.exit_json(changed=changed, diff=diff, stage=(unit.stage() if had_begun else plan.restart.stage).value)


if __name__ == "__main__":
    main()
