---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Show what a run would do, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tags: [plan]
  tasks:
    - name: Plan, and keep a refusal for the end
      corepin.htcondor.node_plan:
      become: "{{ __corepin_is_linux }}"
      register: __corepin_node
      failed_when: false

    - name: Show the plan
      corepin.htcondor.fleet_output:
        kind: plan
