---
- name: Install or remove {{ config_file_name }}
  corepin.htcondor.config_file:
    name: "{{ config_file_name }}"
    text: "{{ config_file_text }}"
    state: "{{ 'present' if config_file_text | length > 0 else 'absent' }}"
    reload: "{{ config_file_reload | default(false) }}"
  become: true
  tags: [configure]
