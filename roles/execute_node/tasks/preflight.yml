---
# Changes nothing.
- name: Survey a Linux node
  when: not __execute_node_windows | bool
  block:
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

- name: Survey a Windows node
  ansible.builtin.include_tasks: windows/preflight.yml
  when: __execute_node_windows | bool

- name: Note what there is to do
  ansible.builtin.set_fact:
    __execute_node_pending: "{{ __execute_node_changes.any or __execute_node_lacks_hwloc | bool }}"
    __execute_node_turn:
      turn: "{{ __execute_node_plan.restart.turn }}"
      jobs: "{{ __execute_node_plan.restart.jobs }}"
      limit: "{{ __execute_node_plan.restart.limit }}"
