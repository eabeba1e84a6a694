---
# Only the nodes that are due get here. The others count too, even those outside --limit or this batch.
- name: Ask the other execute nodes whether they are restarting  # noqa: run-once[task]
  ansible.builtin.stat:
    path: "{{ __execute_node_plan.paths.restarting }}"
    get_checksum: false
    get_mime: false
    get_attributes: false
  delegate_to: "{{ item }}"
  loop: "{{ __execute_node_fleet }}"
  when: hostvars[item].__execute_node_turn is undefined
  register: __execute_node_others
  ignore_unreachable: true
  failed_when: false
  run_once: true

- name: Restart in waves
  ansible.builtin.include_tasks: wave.yml
