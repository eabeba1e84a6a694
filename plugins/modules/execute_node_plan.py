#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: execute_node_plan
short_description: Work out what the execute_node role would do to a node
version_added: 0.1.0
author: The corepin contributors (!UNKNOWN)
description:
  - Reads the site's HTCondor configuration and the running startd, makes the plan, and has C(condor_config_val)
    check the result. Changes nothing.
  - This module serves the collection's roles, and its result may change between releases.
    Use the P(corepin.htcondor.plan#filter) filter in your own playbooks.
options:
  topology:
    description: The C(cpu_topology) fact.
    type: dict
    required: true
  options:
    description: The C(execute_node_*) variables, without their prefix.
    type: dict
    default: {}
extends_documentation_fragment: corepin.htcondor.attributes.read_only
"""

EXAMPLES = r"""
- name: Plan four slot CPUs to a thread
  corepin.htcondor.execute_node_plan:
    topology: "{{ ansible_facts.cpu_topology }}"
    options:
      oversubscription: 4
  become: true
"""

RETURN = r"""
node:
  description: The plan, the files that it calls for, those that are installed, and what the startd is owed.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.condor.tools import CondorError
from ..module_utils.plan.errors import PlanError
from ..module_utils.plan.options import Options
from ..module_utils.rollout.survey import survey
from ..module_utils.topology.model import Topology


def main() -> None:
    module = AnsibleModule(
        argument_spec={"topology": {"type": "dict", "required": True}, "options": {"type": "dict", "default": {}}},
        supports_check_mode=True,
    )
    try:
        node = survey(Topology.from_facts(module.params["topology"]), Options.read(module.params["options"]))
    except PlanError as error:
        module.fail_json(msg=f"execute_node_{error}")
    except CondorError as error:
        module.fail_json(msg=str(error))
    for warning in node["notes"]:
        module.warn(f"{node['name']}: {warning}")
    module.exit_json(node=node)


if __name__ == "__main__":
    main()
