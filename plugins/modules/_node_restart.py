#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _node_restart
short_description: "[INTERNAL] Restart a node's startd once its jobs have ended"
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Starts the transient unit C(corepin-restart), which waits for the node's turn and then sees the restart through.
options:
  step:
    description: V(join) puts the node in line. V(follow) waits for the restart, as C(execute_node_restart_wait) says.
    type: str
    choices: [join, follow]
    required: true
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Put the node in line
  corepin.htcondor._node_restart:
    step: join
  become: true
  register: __corepin_node
"""

import base64
import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.restart import record, unit
from ..module_utils.restart.states import State
from ..module_utils.rollout.apply import StalePlan, join_line
from ..module_utils.rollout.node_plan import NodePlan
from ..module_utils.systemd import SystemdError


def join(module: AnsibleModule) -> None:
    """Puts the node in line for its restart.

    It reports no change if, since the plan was made, the startd has restarted, another run has replaced the settings,
    or the node's turn has come.
    """
    os.umask(0o022)
    try:
        join_line(NodePlan.loads(module.params["plan"]), base64.b64decode(module.params["program"]))
    except StalePlan:
        module.exit_json(changed=False)
    except (SystemdError, OSError) as error:
        module.fail_json(msg=f"The restart cannot be started: {error}")
    module.exit_json(changed=True)


def follow(module: AnsibleModule) -> None:
    """Waits for the restart to end, and reports its stage or its failure.

    It waits for `timeout` seconds, or longer in the cases that `follow` in module_utils/restart/unit.py names.
    """
    unit.follow(module.params["timeout"])
    stage, last = unit.stage(), record.load()
    if last and last.state.is_failure:
        module.fail_json(msg=f"The restart has failed: {last.message}.", rejected=last.state is State.REJECTED)
    module.exit_json(
        stage=stage.value,
        is_still_needed=bool(last and last.state not in (State.RESTARTED, State.STOPPED)),
        why_delayed=last.message if last and last.state is State.IN_LINE else "",
    )


def main() -> None:
    """Joins the line if a plan is given, and otherwise follows the restart.

    action/_node_restart.py supplies the arguments. The plan and the program are marked no_log, since they are too long
    for the node's log.
    """
    arguments = {name: {"type": "str", "no_log": True} for name in ("plan", "program")}
    module = AnsibleModule({**arguments, "timeout": {"type": "float"}})
    if module.params["plan"]:
        join(module)
    else:
        follow(module)


if __name__ == "__main__":
    main()
