---
- name: Plan, and refuse what is wrong
  ansible.builtin.import_tasks: preflight.yml

- name: Carry out the plan
  ansible.builtin.import_tasks: apply.yml

- name: Report a restart that is owed
  ansible.builtin.import_tasks: restart.yml
