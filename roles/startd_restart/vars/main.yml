---
# In `site` the play has only the nodes that are due, and the others may be out of service.
__startd_restart_hosts: "{{ __corepin_pattern_hosts | default(ansible_play_hosts_all) }}"
