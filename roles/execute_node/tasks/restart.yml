---
- name: Report that the startd needs a restart
  ansible.builtin.debug:
    msg: >-
      The startd needs a restart to change: {{ __execute_node.startd.restart_owed | join('; ') }}.
      Until then, jobs run in the slots that it has now.
      `condor_restart -peaceful -startd` lets running jobs finish first.
  when: __execute_node.startd.restart_owed | length > 0
