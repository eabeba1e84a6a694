---
__corepin_is_linux: "{{ not ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"

# A run goes on to the rest of the pool unless it has stopped, or every node in it is refused.
__corepin_goes_on: >-
  {{ 'corepin_stopped' not in groups
     and ('corepin_refused' not in groups or 'corepin_pending' in groups or 'corepin_unchanged' in groups) }}
# Taking the collection off some nodes must leave the rest of the pool its templates and its defrag daemon.
__corepin_serves_pool: "{{ __corepin_goes_on and not (corepin_hosts is defined and __corepin_removing is defined) }}"
__corepin_managers: >-
  {{ groups.htcondor_central_manager | default([]) + groups.htcondor_submit | default([]) if __corepin_serves_pool else [] }}
