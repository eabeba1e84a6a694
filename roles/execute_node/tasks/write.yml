---
# Writes __execute_node_files, in their order.
- name: Create the directories
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    mode: "0755"
  loop: "{{ __execute_node_files | map(attribute='path') | map('dirname') | unique | select('in', __execute_node_plan.missing_directories) }}"
  become: true

- name: Write the files
  corepin.htcondor.node_file:
    file: "{{ item }}"
  loop: "{{ __execute_node_files }}"
  loop_control:
    label: "{{ item.path }}"
  # A program's text would bury the rest of a diff.
  diff: "{{ ansible_diff_mode and item.mode != '0755' }}"
  become: true
