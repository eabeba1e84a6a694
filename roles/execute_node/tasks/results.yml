---
- name: Set the fact execute_node_result
  ansible.builtin.set_fact:
    execute_node_result: "{{ __corepin_node.result }}"
    cacheable: true
  when: __corepin_node.result is defined
  tags: [always]

- name: Give corepin_summary to AWX  # noqa: run-once[task]
  corepin.htcondor.fleet_output:
    kind: stats
  run_once: true
  tags: [always]

- name: Sum up, and fail the nodes that were refused
  corepin.htcondor.fleet_output:
    kind: "{{ __execute_node_output | default('summary') }}"
  tags: [always]
