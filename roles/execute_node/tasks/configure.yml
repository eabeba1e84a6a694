---
- name: Write the configuration
  ansible.builtin.include_tasks: write.yml
  vars:
    __execute_node_files: "{{ __execute_node_changes.configs }}"
  when: __execute_node_changes.configs | length > 0

- name: Remove the files that no longer apply
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ __execute_node_plan.obsolete }}"
  # A holdover has had no effect since its startd restarted.
  changed_when: item == __execute_node_plan.paths.config

- name: Have the startd read it
  when:
    - __execute_node_plan.startd.running
    - __execute_node_plan.startd.reconfig_owed or __execute_node_changes.configs | length > 0
  block:
    - name: Reconfigure the startd
      corepin.htcondor.startd_reconfig:
        address_file: "{{ __execute_node_plan.startd.address_file }}"
        config_digest: "{{ __execute_node_plan.startd.config_digest }}"
      register: __execute_node_reconfig
  rescue:
    - name: Give the node its previous configuration back
      ansible.builtin.include_tasks: roll_back.yml
