---
# Changes nothing.
- name: Read the topology
  ansible.builtin.import_role:
    name: corepin.htcondor.topology
    tasks_from: read

- name: Plan, and check the plan with HTCondor's own parser
  corepin.htcondor.execute_node_plan:
    topology: "{{ ansible_facts.cpu_topology }}"
    options: "{{ __execute_node_options }}"
  become: true
  register: __execute_node_survey
