---
- name: Read the CPU topology
  corepin.htcondor._node_topology:
    hwloc: look_for
  register: __topology_found
  tags: [topology]

- name: Install hwloc, and read it again
  corepin.htcondor._node_topology:
    hwloc: install
  become: true
  when: __topology_found.should_install_hwloc
  tags: [topology]
