---
DOCUMENTATION:
  name: pending_changes
  short_description: Work out which files a node lacks
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's roles and playbooks, and may change between releases.
  options:
    _input:
      description: The C(node) result of M(corepin.htcondor.execute_node_plan).
      type: dict
      required: true

EXAMPLES: |
  - name: Show the result
    ansible.builtin.debug:
      msg: "{{ planned.node | corepin.htcondor.pending_changes }}"

RETURN:
  _value:
    description: The files to copy for each step, and whether there is C(any) change.
    type: dict
