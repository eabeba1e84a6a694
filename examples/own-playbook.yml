---
# A site's own playbook: it applies the role, and then acts on what the role gives back.
- name: Pin jobs, and keep a list of the nodes that need a restart
  hosts: htcondor_execute
  gather_facts: false
  roles:
    - role: corepin.htcondor.execute_node
      execute_node_oversubscription: 2
  tasks:
    - name: Say what the node offers
      ansible.builtin.debug:
        msg: >-
          {{ inventory_hostname }} will offer {{ execute_node_result.slot_cpus }} slot CPUs
          on CPUs {{ execute_node_result.job_cpus | corepin.htcondor.format_cpulist }}

    - name: Put the node on the list for the next maintenance window, or take it off
      ansible.builtin.lineinfile:
        path: "{{ inventory_dir }}/restarts-owed.txt"
        line: "{{ inventory_hostname }}"
        state: "{{ 'present' if execute_node_result.restart_owed else 'absent' }}"
        create: true
        mode: "0644"
      delegate_to: localhost
      throttle: 1
