---
# This changes nothing. A refusal is kept in the result, and fails the node in a later task.
- name: Check the variables, and plan
  corepin.htcondor._node_plan:
    options: "{{ __execute_node_options }}"
    report: "{{ __execute_node_reports | default(false) }}"
  become: "{{ __execute_node_is_linux }}"
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [plan, configure]
