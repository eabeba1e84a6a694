---
- name: Give the results to other plays and to AWX
  ansible.builtin.import_tasks: publish.yml
  vars:
    __execute_node_view: summary

- name: Sum up, and fail the nodes that need attention
  corepin.htcondor._show_summary:
  tags: [always]
