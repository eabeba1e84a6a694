---
DOCUMENTATION:
  name: node_record
  short_description: Work out what the report says of one node
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's playbooks, and may change between releases.
  positional: status, topology
  options:
    _input:
      description: The result of M(corepin.htcondor.execute_node_plan), or its failure.
      type: dict
      required: true
    status:
      description: The result of running C(corepin status --json), or its failure.
      type: dict
      required: true
    topology:
      description: The C(cpu_topology) fact, or none.
      type: dict
      required: true

EXAMPLES: |
  - name: Keep the record
    ansible.builtin.set_fact:
      record: "{{ survey | corepin.htcondor.node_record(status, ansible_facts.cpu_topology) | to_json }}"

RETURN:
  _value:
    description: The node's findings, counts and map.
    type: dict
