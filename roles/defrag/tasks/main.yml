---
- name: Check the numbers
  corepin.htcondor._check_run:
  when: defrag_state == 'present'
  tags: [defrag]

# The daemon goes first, so that it starts no drain on a node that is about to lose its policy.
- name: Configure the defrag daemon
  ansible.builtin.include_tasks:
    file: configure.yml
    apply: {tags: [defrag]}
  tags: [defrag]
  when: not defrag_drainable | bool

- name: Configure the nodes that it drains
  ansible.builtin.include_tasks:
    file: configure.yml
    apply: {tags: [defrag]}
  tags: [defrag]
  when: defrag_drainable | bool
