---
# The master keeps trying to start a startd, and succeeds once these files are back.
- name: Restore the files that it had
  ansible.builtin.copy:
    dest: "{{ item.key }}"
    content: "{{ item.value | string }}"
    mode: "0644"
  loop: "{{ __execute_node_plan.previous | dict2items | selectattr('value') }}"
  loop_control:
    label: "{{ item.key }}"
  become: true

- name: Remove a configuration where it had none
  ansible.builtin.file:
    path: "{{ __execute_node_plan.paths.config }}"
    state: absent
  when: not __execute_node_plan.previous[__execute_node_plan.paths.config]
  become: true

- name: Remove the holdover, which has the new plan's values
  ansible.builtin.file:
    path: "{{ __execute_node_plan.paths[item] }}"
    state: absent
  loop: [holdover_config, holdover_policy]
  become: true

- name: Stop the roll-out
  ansible.builtin.fail:
    msg: "{{ __execute_node_reconfig.msg }} The node has its previous configuration back."
