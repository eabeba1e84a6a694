#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _node_plan
short_description: "[INTERNAL] Work out what a run would do to an execute node"
version_added: 0.2.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Reads the topology, the site's HTCondor configuration and the running startd, and makes the plan from
    O(options). C(condor_config_val) checks the result.
  - Use the P(corepin.htcondor.plan#filter) filter in your own playbooks.
options:
  options:
    description: The variables of the role C(execute_node), without their prefix.
    type: dict
    default: {}
  report:
    description: Also ask the pinning service for its jobs, and work out what the report says of the node.
    type: bool
    default: false
extends_documentation_fragment: corepin.htcondor.attributes.read_only
"""

EXAMPLES = r"""
- name: Plan
  corepin.htcondor._node_plan:
    options: {oversubscription: 2}
  become: true
  register: __corepin_node
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.condor.tools import CondorError
from ..module_utils.plan.errors import PlanError
from ..module_utils.plan.options import Options
from ..module_utils.rollout.planning import plan_this_node
from ..module_utils.rollout.validation import Rejected
from ..module_utils.topology import sources
from ..module_utils.topology.model import TopologyError


def main() -> None:
    """Makes the plan on the node. action/_node_plan.py supplies the arguments."""
    own = {"options": {"type": "dict", "default": {}}}
    module = AnsibleModule({**own, **sources.ARGUMENTS}, supports_check_mode=True)
    facts = {}
    try:
        topology = sources.discover(**{name: module.params[name] for name in sources.ARGUMENTS})
        facts["cpu_topology"] = topology.to_facts()
        plan = plan_this_node(topology, Options.read(module.params["options"]))
    except PlanError as error:
        module.fail_json(msg=f"execute_node_{error}", ansible_facts=facts)
    except (CondorError, TopologyError) as error:
        module.fail_json(msg=str(error), rejected=isinstance(error, Rejected), ansible_facts=facts)
    module.exit_json(plan=plan.dumps(), ansible_facts=facts)


if __name__ == "__main__":
    main()
