---
- name: Restart the startds that are due
  ansible.builtin.include_tasks: restarts.yml
  when: __execute_node_turn.turn == 'due'

- name: Report a restart that is still owed
  ansible.builtin.debug:
    msg: >-
      The startd needs a restart to change: {{ __execute_node_plan.startd.restart_owed | join('; ') }}.
      {{ __execute_node_advice[__execute_node_turn.turn] }}
  vars:
    __execute_node_advice:
      none: Until then, jobs run in the slots that it has. Set execute_node_restart to peaceful or drain.
      due: It waits for its turn, since execute_node_max_unavailable nodes are out of service. Run again later.
      draining: It is being drained for another reason. Run again when that has ended.
      restarting: It takes no new jobs, and restarts when the running ones have ended.
  when:
    - __execute_node_plan.startd.restart_owed | length > 0
    - __execute_node_turn.turn in __execute_node_advice
