---
- name: Check the numbers
  ansible.builtin.assert:
    that: lookup('ansible.builtin.vars', item) | float >= (1 if item == 'defrag_interval' else 0)
    fail_msg: "{{ item }} = {{ lookup('ansible.builtin.vars', item) }}: that is too small."
    quiet: true
  loop: [defrag_machines_per_hour, defrag_max_draining, defrag_max_whole_machines, defrag_interval, defrag_hold]

- name: Configure draining
  ansible.builtin.include_role:
    name: corepin.htcondor.config_file
  vars:
    config_file_name: zz-corepin-defrag.conf
    config_file_text: "{{ lookup('ansible.builtin.template', 'defrag.conf.j2') if defrag_state == 'present' else '' }}"
    config_file_reload: true
