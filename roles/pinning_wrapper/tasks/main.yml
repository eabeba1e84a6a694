---
- name: Plan, and refuse what is wrong
  ansible.builtin.include_role:
    name: corepin.htcondor.execute_node
    tasks_from: preflight

# Removal is left to execute_node, which first takes the wrapper out of HTCondor's configuration.
- name: Install the wrapper and its service
  ansible.builtin.include_tasks: install.yml
  when: __pinning_wrapper_plan.service.wanted
