---
# Ansible would call a play without hosts a success.
- name: Check that there are execute nodes
  # The filter adds nothing to the pattern. It loads the collection's filters once, before Ansible forks its workers,
  # each of which would otherwise compile them all for every task and host.
  hosts: all,localhost{{ [] | corepin.htcondor.format_cpulist }}
  run_once: true
  gather_facts: false
  tags: [always]
  tasks:
    - name: Look for them in the inventory
      ansible.builtin.assert:
        that: query('ansible.builtin.inventory_hostnames', corepin_hosts | default('htcondor_execute')) | length > 0
        fail_msg: >-
          No host matches {{ corepin_hosts | default('htcondor_execute') }}.
          Put the execute nodes in the group htcondor_execute, or name them with -e corepin_hosts=PATTERN.
        quiet: true

    - name: Check the sizes of the batches
      ansible.builtin.assert:
        that: "[corepin_batch] | flatten | map('string') | reject('match', '([0-9]{1,6}|(100|[0-9]?[0-9])%)$') | list == []"
        fail_msg: "corepin_batch = {{ corepin_batch }}: write counts from 0 to 999999, or shares from 0% to 100%."
        quiet: true
      when: corepin_batch is defined
