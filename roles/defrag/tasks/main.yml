---
- name: Check the numbers
  ansible.builtin.assert:
    that: lookup('ansible.builtin.vars', item) | float >= (1 if item == 'defrag_interval' else 0)
    fail_msg: "{{ item }} = {{ lookup('ansible.builtin.vars', item) }}: that is too small."
    quiet: true
  loop: [defrag_machines_per_hour, defrag_max_draining, defrag_max_whole_machines, defrag_interval, defrag_hold]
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
