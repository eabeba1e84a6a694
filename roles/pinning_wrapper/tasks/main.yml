---
- name: Plan
  ansible.builtin.import_role:
    name: corepin.htcondor.execute_node
    tasks_from: plan.yml

# Removal is left to execute_node, which first takes the wrapper out of HTCondor's configuration.
- name: Install the programs
  ansible.builtin.import_role:
    name: corepin.htcondor.execute_node
    tasks_from: configure.yml
  vars:
    __execute_node_programs_only: true  # noqa: var-naming[no-role-prefix]
