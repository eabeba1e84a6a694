---
- name: Apply the main role alone, as a site's own playbook does
  hosts: htcondor_execute
  gather_facts: false
  roles:
    - corepin.htcondor.execute_node
