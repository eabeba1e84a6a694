---
- name: Restart the startds that are due
  ansible.builtin.include_role:
    name: corepin.htcondor.startd_restart
  when: "'due' in __corepin_node.needs | default([])"
  tags: [restart]

- name: Sum up
  corepin.htcondor.fleet_output:
    kind: summary
  tags: [always]
