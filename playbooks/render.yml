---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Render each node's files on the controller, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tags: [render]
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: plan.yml

    - name: Write the files
      corepin.htcondor._write_rendered:
