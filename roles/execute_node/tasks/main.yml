---
- name: Plan, and refuse what is wrong
  ansible.builtin.import_tasks: preflight.yml

- name: Carry out the plan
  ansible.builtin.include_tasks: apply.yml
  when: __execute_node_pending

- name: Deal with a restart that is owed
  ansible.builtin.import_tasks: restart.yml
