---
# Where hwloc may be installed, `auto` also tells whether it is there.
- name: Read the CPU topology
  corepin.htcondor.cpu_topology_facts:
    source: "{{ 'auto' if __topology_may_install | bool else topology_source }}"
    sysroot: "{{ topology_sysroot }}"
    timeout: "{{ topology_timeout }}"
