---
defrag_machines_per_hour: 1
defrag_max_draining: 1
defrag_max_whole_machines: 1
defrag_interval: 600
defrag_hold: 300
defrag_daemon: "{{ inventory_hostname in (groups.htcondor_central_manager | default([]))[:1] }}"
defrag_drainable: "{{ inventory_hostname in query('ansible.builtin.inventory_hostnames', corepin_hosts | default('htcondor_execute')) }}"
defrag_state: present
