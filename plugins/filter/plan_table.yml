---
DOCUMENTATION:
  name: plan_table
  short_description: Fold the plans of many nodes into one table
  version_added: 0.1.0
  author: The corepin contributors (!UNKNOWN)
  description:
    - This filter serves the collection's roles and playbooks, and may change between releases.
  options:
    _input:
      description: Each host's result of M(corepin.htcondor.execute_node_plan).
      type: dict
      required: true

EXAMPLES: |
  - name: Show the result
    ansible.builtin.debug:
      msg: "{{ surveys | corepin.htcondor.plan_table }}"

RETURN:
  _value:
    description: The table's lines.
    type: list
