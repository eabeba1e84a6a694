---
- name: Have new jobs pinned again
  ansible.builtin.import_playbook: off.yml
  vars:
    __corepin_switching_on: true
