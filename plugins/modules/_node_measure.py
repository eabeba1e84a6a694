#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _node_measure
short_description: "[INTERNAL] Measure which way to pin gets the most work out of an idle node"
version_added: 0.3.0
author: The corepin contributors (!UNKNOWN)
description:
  - B(Only this collection's roles and playbooks may use this.) It may change between releases, or go.
  - Does what C(corepin measure) does, without installing it. In check mode, it only tells whether the node is idle.
  - It measures only on the first node of each hardware shape that an earlier call, in check mode, found idle.
options:
  command:
    description: The job, as a list of words or as a line that a shell would split.
      Without it, two small jobs of our own run.
    type: raw
  cpus:
    description: The CPUs of each copy. The default is 8, or half of a small machine.
    type: int
  load:
    description: How full the machine is.
    type: str
    default: 100%
  seconds:
    description: How long it may take, from 1 to 86400.
    type: float
    default: 120
  whole_cores:
    description: Count cores, and not hyperthreads.
    type: bool
    default: false
extends_documentation_fragment: corepin.htcondor.attributes
"""

EXAMPLES = r"""
- name: Find the idle nodes
  corepin.htcondor._node_measure:
  check_mode: true
  register: __corepin_node

- name: Measure on one of each shape
  corepin.htcondor._node_measure:
  register: __corepin_node
"""

import json
import select
import sys

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.analysis.measurement.others import Busy
from ..module_utils.analysis.measurement.result import result_of
from ..module_utils.analysis.measurement.rounds import Measurement
from ..module_utils.analysis.measurement.settings import ARGUMENTS, Settings
from ..module_utils.topology import sysfs
from ..module_utils.topology.model import TopologyError


def exit_if_controller_is_gone(_: Measurement) -> None:
    """Exits if the controller has gone. An interrupted playbook sends no signal; it only stops reading our output."""
    output = select.poll()
    output.register(sys.stdout, select.POLLERR)
    if output.poll(0):
        sys.exit(1)


def main() -> None:
    """Measures on the node or, in check mode, only finds out whether the node is idle."""
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    try:
        topology = sysfs.read()
        measurement = Measurement(Settings.of_module(module.params), topology, exit_if_controller_is_gone)
        if module.check_mode:
            measurement.require_idle()
            module.exit_json(topology=json.dumps(topology.to_facts()))
        measurement.run()
        module.exit_json(measured=json.dumps(result_of(measurement)))
    except Busy as busy:
        module.exit_json(topology=json.dumps(topology.to_facts()), busy=busy.cause)
    except (OSError, ValueError, TopologyError) as error:
        module.fail_json(msg=str(error))


if __name__ == "__main__":
    main()
