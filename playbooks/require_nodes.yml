---
# Ansible would call a play without hosts a success.
- name: Check that there are execute nodes
  hosts: all,localhost
  run_once: true
  gather_facts: false
  tasks:
    - name: Look for them in the inventory
      ansible.builtin.assert:
        that: query('ansible.builtin.inventory_hostnames', corepin_hosts | default('htcondor_execute')) | length > 0
        fail_msg: >-
          No host matches {{ corepin_hosts | default('htcondor_execute') }}.
          Put the execute nodes in the group htcondor_execute, or name them with -e corepin_hosts=PATTERN.
        quiet: true
