---
- name: Pick the nodes whose turn it is  # noqa: run-once[task]
  corepin.htcondor._restart_wave:
    hosts: "{{ __startd_restart_hosts }}"
    fleet: "{{ groups.htcondor_execute | default([]) | union(__startd_restart_hosts) }}"
  register: __startd_restart_wave
  run_once: true
  tags: [restart]

- name: Restart their startds, if the pool has a place for them
  corepin.htcondor._node_restart:
    wave: "{{ __startd_restart_wave.hosts }}"
  become: true
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [restart]

- name: Go on with the next wave
  ansible.builtin.include_tasks: main.yml
  when: __startd_restart_wave.hosts | length > 0 and 'due' in __corepin_node.needs
  tags: [restart]
