---
__topology_windows: "{{ ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"
__topology_may_install: "{{ topology_install_hwloc | bool and topology_source != 'sysfs' }}"
__topology_install_error: "{{ ansible_failed_result.msg | default('see the failed task') }}"
