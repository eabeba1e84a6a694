---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Show what a run would do, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tags: [plan]
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: plan.yml

    - name: Show the plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: preview.yml
