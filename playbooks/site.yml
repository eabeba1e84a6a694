---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Plan each execute node
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tasks:
    - name: Plan, and refuse what is wrong
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: preflight

    - name: Set aside the nodes that need a change
      ansible.builtin.group_by:
        key: corepin_pending
      changed_when: false
      when: __execute_node_pending

- name: Change those that need it, in batches
  hosts: "{{ 'corepin_pending' if 'corepin_pending' in groups else '!all' }}"
  gather_facts: false
  serial: "{{ corepin_batch | default([1, 5, '25%']) }}"
  any_errors_fatal: true
  tasks:
    - name: Plan again, since earlier batches took time
      ansible.builtin.include_role:
        name: corepin.htcondor.execute_node
        tasks_from: preflight
      when: ansible_play_hosts_all[0] not in ansible_play_batch

    - name: Carry out the plan
      ansible.builtin.include_role:
        name: corepin.htcondor.execute_node
        tasks_from: apply

- name: Restart startds, or report that they need it
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tasks:
    - name: Deal with a restart that is owed
      ansible.builtin.include_role:
        name: corepin.htcondor.execute_node
        tasks_from: restart
      when: __execute_node_survey.node.startd.restart_owed | default([]) | length > 0

- name: Serve jobs that need a shape
  hosts: "{{ __corepin_shared_hosts + [corepin_hosts | default('htcondor_execute')] }}"
  vars:
    # Taking the collection off some nodes must leave the rest of the pool its templates and its defrag daemon.
    __corepin_shared_hosts: >-
      {{ [] if corepin_hosts is defined and __corepin_removing is defined
         else groups.htcondor_submit | default([]) + groups.htcondor_central_manager | default([]) }}
  gather_facts: false
  tasks:
    - name: Install the submit templates
      ansible.builtin.include_role:
        name: corepin.htcondor.access_point
      when: "'htcondor_submit' in group_names"

    - name: Drain nodes for whole-machine jobs
      ansible.builtin.include_role:
        name: corepin.htcondor.defrag
      when:
        - defrag_machines_per_hour is defined or defrag_state is defined
        - ansible_facts.cpu_topology.source | default('') != 'windows'
