---
# condor_submit reads the configuration itself, so no daemon needs to hear of it.
- name: Make the submit templates {{ access_point_state }}
  corepin.htcondor._config_file:
    name: zz-corepin-submit.conf
    text: "{{ lookup('ansible.builtin.file', 'submit.conf', rstrip=false) }}"
    state: "{{ access_point_state }}"
    extend_again: true
  become: true
  tags: [access_point]

- name: Make the corepin command {{ access_point_state }}
  corepin.htcondor._user_command:
    state: "{{ access_point_state }}"
  become: true
  tags: [access_point]
