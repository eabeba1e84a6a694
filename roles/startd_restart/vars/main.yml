---
__startd_restart_fleet: >-
  {{ groups.htcondor_execute | default([]) | union(ansible_play_hosts_all)
     | union(query('ansible.builtin.inventory_hostnames', corepin_hosts | default('!all'))) }}
