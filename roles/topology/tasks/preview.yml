---
# The package modules can fail in check mode on a fresh node, which has no package lists yet.
- name: Report that hwloc would be installed
  ansible.builtin.debug:
    msg: hwloc would be installed. This check reads the topology from sysfs.
  changed_when: true
