---
- name: Check the inventory
  # The filter adds nothing to the pattern. It loads the collection's filters once, before Ansible forks its workers,
  # each of which would otherwise compile them all for every task and host.
  hosts: all,localhost{{ [] | corepin.htcondor.format_cpulist }}
  run_once: true
  gather_facts: false
  tags: [always]
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Check that there are execute nodes, and check the variables of the run
      corepin.htcondor._check_run:
        nodes: "{{ __corepin_pattern_hosts }}"
        defrag_hosts: "{{ [] if __corepin_is_urgent is defined else __corepin_defrag_hosts }}"
        nodes_only: "{{ __corepin_is_urgent is defined }}"
