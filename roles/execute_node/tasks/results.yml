---
- name: Give the results to other plays and to AWX
  ansible.builtin.import_tasks: publish.yml

- name: Sum up, and fail the nodes that were refused
  corepin.htcondor._show_summary:
  tags: [always]
