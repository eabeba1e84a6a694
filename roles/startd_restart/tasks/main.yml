---
- name: Put the nodes in line for their restarts
  corepin.htcondor._node_restart:
    step: join
  become: true
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [restart]

- name: Wait a while for the restarts, which go on by themselves after the run
  corepin.htcondor._node_restart:
    step: follow
  become: true
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [restart]
