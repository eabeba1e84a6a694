---
DOCUMENTATION:
  name: hardware_shape
  short_description: Name a machine's shape, for an inventory group
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - Counts sockets, NUMA nodes, cores and threads, each over the whole machine.
  options:
    _input:
      description: The C(cpu_topology) fact of M(corepin.htcondor.cpu_topology_facts).
      type: dict
      required: true

EXAMPLES: |
  - name: Group like machines
    ansible.builtin.group_by:
      key: cpu_{{ ansible_facts.cpu_topology | corepin.htcondor.hardware_shape }}

RETURN:
  _value:
    description: A name such as V(2s_4n_64c_128t).
    type: str
