---
- name: Read the topology
  hosts: htcondor_execute
  gather_facts: false
  roles:
    - corepin.htcondor.topology
