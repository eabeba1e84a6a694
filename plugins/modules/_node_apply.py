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
from collections.abc import Iterator, Mapping

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import files, paths
from ..module_utils.condor.tools import CondorError
from ..module_utils.restart import unit
from ..module_utils.restart.states import RestartStage
from ..module_utils.rollout.apply import StalePlan, apply
from ..module_utils.rollout.node_plan import NodePlan
from ..module_utils.rollout.reconfig import StartdDied
from ..module_utils.systemd import SystemdError


def differences(plan: NodePlan, programs: Mapping[str, bytes], changing: list[str]) -> Iterator[dict[str, str]]:
    """Yields the diff of each path in `changing`. The `corepin` command and directories are only named."""
    for path in changing:
        is_written = path in plan.outdated
        if path == paths.COMMAND or os.path.isdir(path):
            yield {"prepared": f"{'write' if is_written else 'remove'} {path}\n"}
            continue
        after = (plan.texts[path] if path in plan.texts else programs[path].decode()) if is_written else ""
        yield {"before_header": path, "before": files.text_of(path) or "", "after_header": path, "after": after}


def restart_stage(plan: NodePlan) -> RestartStage:
    """Returns the stage of the node's restart now that the plan is carried out.

    A planned stage of NONE, DUE or FAILED stands. Otherwise the node is asked. If it has left the line although this
    run did not call its restart off, the restart is due again.
    """
    planned, found = plan.restart.stage, unit.stage()
    if planned in (RestartStage.NONE, RestartStage.DUE, RestartStage.FAILED):
        return planned
    has_left_line = planned is RestartStage.IN_LINE and found is RestartStage.NONE and not plan.restart.must_call_off
    return RestartStage.DUE if has_left_line else found


def main() -> None:
    """Applies the plan on the node.

    action/_node_apply.py supplies the arguments, which are marked no_log since they are too long for the node's log.
    """
    arguments = {
        "plan": {"type": "str", "required": True, "no_log": True},
        "programs": {"type": "dict", "required": True, "no_log": True},
        "programs_only": {"type": "bool", "default": False},
    }
    module = AnsibleModule(arguments, supports_check_mode=True)
    plan, programs_only = NodePlan.loads(module.params["plan"]), module.params["programs_only"]
    programs = {path: base64.b64decode(text) for path, text in module.params["programs"].items()}
    changing = (
        [path for path in plan.outdated if path not in plan.configs] if programs_only else plan.outdated + plan.surplus
    )
    changed = bool(changing or not plan.service.ready) if programs_only else plan.changes_something
    diff = list(differences(plan, programs, changing)) if module._diff else []
    if module.check_mode:
        module.exit_json(changed=changed, diff=diff)
    os.umask(0o022)
    try:
        apply(plan, programs, programs_only)
    except StalePlan:
        module.exit_json(is_stale=True)
    except (CondorError, SystemdError, OSError) as error:
        module.fail_json(msg=str(error), rejected=isinstance(error, StartdDied))
    for path in files.existing(*changing):
        module.set_default_selinux_context(path, False)
    module.exit_json(
        changed=changed, diff=diff, stage=restart_stage(plan).value, is_retiring=os.path.exists(paths.RETIRING)
    )


if __name__ == "__main__":
    main()
