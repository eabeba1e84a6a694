---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Pin HTCondor jobs to their own cores
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  roles:
    - corepin.htcondor.execute_node
