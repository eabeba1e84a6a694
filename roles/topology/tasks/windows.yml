---
- name: Read the CPU topology from Windows
  corepin.htcondor.win_cpu_topology_facts:
  become: false
