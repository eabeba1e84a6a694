---
- name: Give the results to other plays and to AWX
  ansible.builtin.import_tasks: publish.yml

- name: Show the plan, and fail the nodes that were refused
  corepin.htcondor._show_plan:
  tags: [always]
