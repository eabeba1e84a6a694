---
- name: Pick the nodes whose turn it is  # noqa: run-once[task]
  ansible.builtin.set_fact:
    __execute_node_wave: >-
      {{ dict(__execute_node_fleet | zip(__execute_node_fleet | map('extract', hostvars, '__execute_node_turn') | map('default', none)))
         | corepin.htcondor.next_restarts((inventory_hostname | corepin.htcondor.verbatim(hostvars, '__execute_node_others')).results) }}
  run_once: true

- name: Restart these
  when: inventory_hostname in __execute_node_wave
  any_errors_fatal: true
  become: true
  block:
    - name: Hand the node the program that sees its restart through
      ansible.builtin.include_tasks: write.yml
      vars:
        __execute_node_files: "{{ __execute_node_changes.restarter }}"

    - name: Restart the startd once its jobs have ended
      corepin.htcondor.startd_restart:
        python: "{{ __execute_node_plan.service.python }}"
        arguments: "{{ __execute_node_plan.restart.arguments }}"
        wait: "{{ __execute_node_plan.restart.wait }}"
      register: __execute_node_restart

    - name: Note how far it got
      ansible.builtin.set_fact:
        __execute_node_turn:
          turn: "{{ __execute_node_restart.outcome }}"

- name: Go on with the next wave
  ansible.builtin.include_tasks: wave.yml
  when: __execute_node_wave | length > 0 and __execute_node_turn.turn == 'due'
