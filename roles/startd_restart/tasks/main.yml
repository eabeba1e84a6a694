---
- name: Ask the nodes outside this run whether they are restarting  # noqa: run-once[task]
  ansible.builtin.find:
    paths: /run
    patterns: [corepin-restart, corepin-restart.conf]
  delegate_to: "{{ item }}"
  loop: >-
    {{ __startd_restart_fleet | map('extract', hostvars) | rejectattr('__corepin_node.turn', 'defined')
       | map(attribute='inventory_hostname') | list }}
  register: __startd_restart_probes
  ignore_unreachable: true
  failed_when: false
  run_once: true
  tags: [restart]

- name: Restart in waves
  ansible.builtin.import_tasks: wave.yml
