---
__corepin_is_linux: "{{ not ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"

__corepin_pattern_hosts: "{{ query('ansible.builtin.inventory_hostnames', corepin_hosts | default('htcondor_execute')) }}"
# Taking the collection off some nodes must leave the rest of the pool its templates and its defrag daemon.
__corepin_serves_pool: "{{ not (corepin_hosts is defined and __corepin_removing is defined) }}"
__corepin_access_points: "{{ groups.htcondor_submit | default([]) if __corepin_serves_pool else [] }}"
__corepin_managers: "{{ groups.htcondor_central_manager | default([]) if __corepin_serves_pool else [] }}"
__corepin_pool: "{{ __corepin_managers + __corepin_access_points + __corepin_pattern_hosts }}"
# These have a defrag variable, from the playbook or from the inventory. Skipping a task on the others would take longer.
__corepin_defrag_hosts: >-
  {{ __corepin_pool if defrag_machines_per_hour is defined or defrag_state is defined or hostvars is not defined
     else (__corepin_pool | map('extract', hostvars) | selectattr('defrag_machines_per_hour', 'defined') | list
           + __corepin_pool | map('extract', hostvars) | selectattr('defrag_state', 'defined') | list)
          | map(attribute='inventory_hostname') | list }}
