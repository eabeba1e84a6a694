---
- name: Read the topology
  ansible.builtin.include_role:
    name: corepin.htcondor.topology
    tasks_from: windows

- name: Plan
  ansible.builtin.include_tasks: survey.yml
