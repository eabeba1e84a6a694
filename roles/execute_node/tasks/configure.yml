---
- name: Write the configuration
  ansible.builtin.include_tasks: write.yml
  vars:
    __execute_node_files: "{{ __execute_node_configs }}"
  when: __execute_node_configs | length > 0

- name: Remove the configuration
  ansible.builtin.file:
    path: "{{ __execute_node.paths.config }}"
    state: absent
  when: __execute_node.state == 'absent'

- name: Remove a holdover that has lapsed
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ __execute_node.lapsed }}"
  changed_when: __execute_node.startd.reconfig_owed

- name: Reconfigure the startd
  corepin.htcondor.startd_reconfig:
    address_file: "{{ __execute_node.startd.address_file }}"
    config_digest: "{{ __execute_node.startd.config_digest }}"
  when:
    - __execute_node.startd.running
    - __execute_node.startd.reconfig_owed or __execute_node_configs | length > 0
