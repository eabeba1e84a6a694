---
- name: Pick the nodes whose turn it is  # noqa: run-once[task]
  corepin.htcondor.restart_wave:
    fleet: "{{ __startd_restart_fleet }}"
  register: __startd_restart_wave
  run_once: true
  tags: [restart]

- name: Restart their startds once the jobs have ended
  corepin.htcondor.node_restart:
    wave: "{{ __startd_restart_wave.hosts }}"
  become: true
  register: __corepin_node  # noqa: var-naming[no-role-prefix]
  tags: [restart]

- name: Go on with the next wave
  ansible.builtin.include_tasks: wave.yml
  when: __startd_restart_wave.hosts | length > 0 and 'due' in __corepin_node.needs
  tags: [restart]
