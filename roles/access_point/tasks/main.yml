---
# condor_submit reads the configuration itself, so no daemon needs to hear of it.
- name: Install the submit templates
  corepin.htcondor._config_file:
    name: zz-corepin-submit.conf
    text: "{{ lookup('ansible.builtin.file', 'submit.conf', rstrip=false) }}"
    state: "{{ access_point_state }}"
    extend_again: true
  become: true
  tags: [access_point]

- name: Install the corepin command
  corepin.htcondor._user_command:
    state: "{{ access_point_state }}"
  become: true
  tags: [access_point]
