---
# condor_submit reads the configuration itself, so no daemon needs to hear of it.
- name: Install the submit templates
  ansible.builtin.include_role:
    name: corepin.htcondor.config_file
  vars:
    config_file_name: zz-corepin-submit.conf
    config_file_text: "{{ lookup('ansible.builtin.file', 'submit.conf', rstrip=false) if access_point_state == 'present' else '' }}"
