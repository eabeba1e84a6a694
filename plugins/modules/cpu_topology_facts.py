#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: cpu_topology_facts
short_description: Gather a Linux machine's sockets, NUMA nodes, caches, cores and threads
version_added: 0.1.0
author: The corepin contributors (!UNKNOWN)
description:
  - Sets the fact C(cpu_topology), from hwloc or from sysfs. Both give the same keys.
  - Changes nothing and needs no root.
options:
  source:
    description:
      - Where to read the hardware. A source that fails is an error, and is never replaced by the other.
    type: str
    choices:
      auto: hwloc where it is installed, otherwise sysfs.
      hwloc: The C(lstopo-no-graphics) or C(lstopo) on the C(PATH). Its C(HWLOC_*) variables are ignored.
      sysfs: The kernel's files alone.
    default: auto
  sysroot:
    description: The directory that holds C(sys/) and C(proc/). Set it to read a copy of another machine's.
    type: path
    default: /
  timeout:
    description: Seconds to wait for the source.
    type: float
    default: 30
extends_documentation_fragment:
  - corepin.htcondor.attributes.read_only
  - corepin.htcondor.attributes.facts
requirements:
  - hwloc 2.2 or later, for O(source=hwloc)
seealso:
  - plugin: corepin.htcondor.format_cpulist
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Gather the CPU topology
  corepin.htcondor.cpu_topology_facts:

- name: Show the CPUs of each socket
  ansible.builtin.debug:
    msg: "{{ ansible_facts.cpu_topology.socket_cpus | map('corepin.htcondor.format_cpulist') }}"

- name: Read a copy of another machine's sys/ and proc/
  corepin.htcondor.cpu_topology_facts:
    source: sysfs
    sysroot: /srv/captures/node17
"""

RETURN = r"""
ansible_facts:
  description: Facts to add to the host.
  returned: success
  type: dict
  contains:
    cpu_topology:
      description:
        - The machine's topology. Every count and list covers online CPUs only.
        - CPUs are the kernel's numbers, sorted. Lists of such lists are sorted by their first member.
      type: dict
      contains:
        source:
          description: The source that was used, V(hwloc) or V(sysfs).
          type: str
        sockets:
          description: The number of sockets.
          type: int
        physical_cores:
          description: The number of cores.
          type: int
        logical_cpus:
          description: The number of hardware threads.
          type: int
        numa_nodes:
          description: The number of NUMA nodes that have CPUs.
          type: int
        threads_per_core:
          description: The thread count of the largest core.
          type: int
        online_cpus:
          description: All online CPUs.
          type: list
          elements: int
        allowed_cpus:
          description: The CPUs that the module's own cpuset permits. Its affinity mask plays no part.
          type: list
          elements: int
        isolated_cpus:
          description: The CPUs that the kernel's C(isolcpus) parameter sets apart.
          type: list
          elements: int
        socket_cpus:
          description: The CPUs of each socket.
          type: list
          elements: list
        l3_cpus:
          description: The CPUs of each L3 cache. Empty where the kernel shows none.
          type: list
          elements: list
        core_cpus:
          description: The CPUs of each core.
          type: list
          elements: list
          sample: [[0, 2], [1, 3]]
        core_kind_cpus:
          description: The CPUs of each kind of core on a hybrid chip, fastest first. Empty where all are alike.
          type: list
          elements: list
        numa_cpus:
          description: The CPUs of each NUMA node that has any, by its id. V(0) has all if the kernel shows none.
          type: dict
          sample: {"0": [0, 2], "1": [1, 3]}
        numa_memory_mb:
          description: The memory of each NUMA node in MiB, including NUMA nodes without CPUs.
          type: dict
          sample: {"0": 64210, "1": 64502}
        numa_huge_pages_mb:
          description: The MiB of each NUMA node that are set aside as huge pages. Absent where none has any.
          type: dict
          sample: {"0": 4096, "1": 0}
        numa_distances:
          description: The firmware's relative distance between NUMA nodes, 10 being local. Empty where unknown.
          type: dict
          sample: {"0": {"0": 10, "1": 21}, "1": {"0": 21, "1": 10}}
        gpus:
          description: Each GPU's C(pci_address) and C(local_cpus). Console display adapters are left out.
          type: list
          elements: dict
          sample: [{"pci_address": "0000:3b:00.0", "local_cpus": [0, 2]}]
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.topology.model import TopologyError
from ..module_utils.topology.sources import ARGUMENTS, discover


def main() -> None:
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    try:
        topology = discover(**module.params)
    except TopologyError as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=False, ansible_facts={"cpu_topology": topology.to_facts()})


if __name__ == "__main__":
    main()
