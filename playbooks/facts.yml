---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Group the nodes by their hardware, and export it
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  ignore_unreachable: true
  tags: [facts]
  tasks:
    - name: Read the CPU topology
      corepin.htcondor._node_topology:
      register: __corepin_node
      ignore_errors: true

    - name: Group by shape
      ansible.builtin.group_by:
        key: cpu_{{ ansible_facts.cpu_topology | corepin.htcondor.hardware_shape }}
      changed_when: false
      when: __corepin_node.topology is defined

    - name: Write the exports
      corepin.htcondor._write_facts:
