---
- name: Ask HTCondor for its config directories
  ansible.builtin.command: condor_config_val LOCAL_CONFIG_DIR
  register: __config_file_directories
  check_mode: false
  changed_when: false
  failed_when: false
  become: true

- name: Require HTCondor
  ansible.builtin.fail:
    msg: >-
      HTCondor is not installed, or has no config directory:
      {{ __config_file_directories.stderr | default('', true) or __config_file_directories.msg }}
  when: __config_file_directories.rc != 0 and config_file_text | length > 0

- name: Write {{ config_file_name }}
  ansible.builtin.copy:
    dest: "{{ __config_file_path }}"
    content: "{{ config_file_text }}"
    mode: "0644"
    owner: root
    group: root
    validate: condor_config_val -root-config %s NUM_CPUS
  register: __config_file_written
  become: true
  when: config_file_text | length > 0

- name: Remove {{ config_file_name }}
  ansible.builtin.file:
    path: "{{ __config_file_path }}"
    state: absent
  register: __config_file_removed
  become: true
  when: config_file_text | length == 0 and __config_file_directories.rc == 0

# The service module would start an HTCondor that is stopped.
- name: Reconfigure the daemons that run  # noqa: command-instead-of-module no-handler
  ansible.builtin.command: systemctl try-reload-or-restart condor.service
  changed_when: true
  become: true
  when: config_file_reload | default(false) and (__config_file_written is changed or __config_file_removed is changed)
