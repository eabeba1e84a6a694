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
  - Asks the collector whether C(execute_node_max_unavailable) leaves a place for this node.
  - Starts the transient unit C(corepin-restart), and follows it for a bounded time.
options:
  wave:
    description: The hosts whose turn it is, from M(corepin.htcondor._restart_wave). Others are left alone.
    type: list
    elements: str
    required: true
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Restart the startd
  corepin.htcondor._node_restart:
    wave: "{{ picked.hosts }}"
  become: true
  register: __corepin_node
"""

import base64
import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.condor import startd
from ..module_utils.condor.tools import CondorError
from ..module_utils.restart import place, record, unit
from ..module_utils.restart.states import RestartStage, State
from ..module_utils.rollout.apply import Overtaken, begin_restart
from ..module_utils.rollout.node_plan import NodePlan
from ..module_utils.systemd import SystemdError


def main() -> None:
    """The action of this name supplies the arguments, which are too long for the node's log."""
    arguments = {name: {"type": "str", "required": True, "no_log": True} for name in ("plan", "program")}
    module = AnsibleModule(arguments, supports_check_mode=True)
    plan = NodePlan.loads(module.params["plan"])
    os.umask(0o022)
    try:
        node = startd.machine(plan.address_file)
        if module.check_mode:
            place.ask_collector().has_room_for(node, plan.restart.limit)
            module.exit_json(changed=True, stage=RestartStage.RESTARTING.value, is_owed=True)
        begin_restart(plan, base64.b64decode(module.params["program"]), node)
    except Overtaken:
        module.exit_json(changed=False, stage=unit.stage().value, is_owed=unit.stage() is not RestartStage.NONE)
    except place.NoPlace as ahead:
        why = f"It waits for its turn behind {ahead}, as execute_node_max_unavailable asks. Run again later."
        module.exit_json(changed=False, stage=RestartStage.DUE.value, is_owed=True, held_back=why, is_full=True)
    except CondorError as error:
        why = f"It stays open, since the collector cannot tell how many nodes are out of service: {error}"
        module.exit_json(changed=False, stage=RestartStage.DUE.value, is_owed=True, held_back=" ".join(why.split()))
    except (SystemdError, OSError) as error:
        module.fail_json(msg=f"The restart cannot be started: {error}")
    unit.follow(plan.restart.wait)
    if not unit.is_running():
        place.await_release(node)
    last = record.load()
    if last and last.state.is_failure:
        module.fail_json(msg=f"The restart has failed: {last.message}.")
    is_owed = not last or last.state not in (State.RESTARTED, State.STOPPED)
    module.exit_json(changed=True, stage=unit.stage().value, is_owed=is_owed)


if __name__ == "__main__":
    main()
