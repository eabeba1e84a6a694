---
- name: Apply the collection with no variables
  ansible.builtin.import_playbook: corepin.htcondor.site
