---
- name: Find the package manager
  ansible.builtin.setup:
    gather_subset: ["!all", "!min", pkg_mgr]
  when: ansible_facts.pkg_mgr is undefined

- name: Install hwloc
  become: true
  block:
    # One unreachable repository must not stop an install from the others.
    - name: Refresh apt's package lists
      ansible.builtin.apt:
        update_cache: true
        update_cache_retries: 1
      changed_when: false
      failed_when: false
      when: ansible_facts.pkg_mgr == 'apt'

    - name: Install hwloc without its graphics and GPU libraries
      ansible.builtin.apt:
        name: hwloc-nox
        install_recommends: false
      when: ansible_facts.pkg_mgr == 'apt'

    - name: Install the hwloc package
      ansible.builtin.package:
        name: hwloc
        use: "{{ ansible_facts.pkg_mgr }}"
      when: ansible_facts.pkg_mgr != 'apt'
  rescue:
    - name: Stop where only hwloc will do
      ansible.builtin.fail:
        msg: >-
          topology_source is hwloc, but hwloc could not be installed: {{ __topology_install_error }}.
          Install it, or set topology_source to sysfs.
      when: topology_source == 'hwloc'

    - name: Go on without hwloc
      ansible.builtin.debug:
        msg: >-
          hwloc could not be installed: {{ __topology_install_error }}.
          The topology comes from sysfs instead. Set topology_install_hwloc to false to skip the attempt.

- name: Read the CPU topology again
  corepin.htcondor.cpu_topology_facts:
    source: "{{ topology_source }}"
    sysroot: "{{ topology_sysroot }}"
    timeout: "{{ topology_timeout }}"
