---
- name: Read the CPU topology from Windows
  corepin.htcondor.win_cpu_topology_facts:
  become: false
  register: __corepin_answer
  ignore_errors: true
