---
# There are no defaults here: an option that is left unset follows the site's own configuration.
__execute_node_names: "{{ query('ansible.builtin.varnames', '^execute_node_') }}"
__execute_node_options: >-
  {{ dict(__execute_node_names | map('regex_replace', '^execute_node_', '')
          | zip(query('ansible.builtin.vars', *__execute_node_names)))
     | combine(dict(query('ansible.builtin.varnames', '^corepin_') | product(['']))) }}

__execute_node_windows: "{{ ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"
__execute_node_plan: "{{ __execute_node_survey.node }}"
__execute_node_changes: "{{ __execute_node_plan | corepin.htcondor.pending_changes }}"
__execute_node_lacks_hwloc: >-
  {{ __execute_node_plan.state == 'present' and ansible_facts.cpu_topology.source == 'sysfs'
     and topology_install_hwloc | default(true) | bool and topology_source | default('auto') != 'sysfs' }}

__execute_node_fleet: >-
  {{ groups.htcondor_execute | default([]) | union(ansible_play_hosts_all)
     | union(query('ansible.builtin.inventory_hostnames', corepin_hosts | default('!all'))) }}
