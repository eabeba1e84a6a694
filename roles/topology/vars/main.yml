---
__topology_may_install: "{{ topology_install_hwloc | bool and topology_source != 'sysfs' }}"
__topology_install_error: "{{ ansible_failed_result.msg | default('see the failed task') }}"
