---
- name: Set the fact execute_node_result
  ansible.builtin.set_fact:
    execute_node_result: "{{ __corepin_node.result }}"
    cacheable: true
  when: __corepin_node.result is defined
  tags: [always]

- name: Give corepin_summary to AWX  # noqa: run-once[task]
  corepin.htcondor._summary_stats:
    view: "{{ __execute_node_view }}"
  run_once: true
  tags: [always]
