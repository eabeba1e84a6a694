---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

# No node fails before the last play, which says once what went wrong and where.
- name: Plan each execute node
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: plan.yml

- name: Change those that need it, in batches
  hosts: "{{ query('corepin.htcondor._next_hosts', nodes=__corepin_pattern_hosts, label='pending') }}"
  gather_facts: false
  serial: "{{ corepin_batch | default([1, 5, '25%']) }}"
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Plan again, since earlier batches took time
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: plan.yml

    - name: Carry out the plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: configure.yml

    - name: Go on, unless too many nodes have failed
      ansible.builtin.meta: end_play
      when: query('corepin.htcondor._next_hosts', nodes=__corepin_pattern_hosts) == ['!all']
      tags: [always]

- name: Restart the startds that need it
  hosts: "{{ query('corepin.htcondor._next_hosts', nodes=__corepin_pattern_hosts, label='due') }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Restart them
      ansible.builtin.import_role:
        name: corepin.htcondor.startd_restart
        rolespec_validate: false

- name: Change the rest of the pool
  hosts: >-
    {{ query('corepin.htcondor._next_hosts', __corepin_access_points + __corepin_defrag_targets, nodes=__corepin_pattern_hosts) }}
  gather_facts: false
  vars_files: [vars/nodes.yml]
  vars:
    # A removal leaves out the execute nodes that never had the role defrag.
    __corepin_defrag_targets: >-
      {{ __corepin_defrag_hosts if __corepin_removing is not defined
         else __corepin_managers + __corepin_access_points
              + query('corepin.htcondor._next_hosts', nodes=__corepin_pattern_hosts, label='has_defrag') | reject('eq', '!all') | list }}
    __corepin_roles:
      access_point: "{{ inventory_hostname in __corepin_access_points }}"
      defrag: "{{ __corepin_is_linux | bool and (defrag_machines_per_hour is defined or defrag_state is defined) }}"
  tasks:
    - name: Apply the roles that each host has
      ansible.builtin.include_role:
        name: corepin.htcondor.{{ __corepin_role }}
      loop: "{{ __corepin_roles | dict2items | selectattr('value') | map(attribute='key') | list }}"
      loop_control:
        loop_var: __corepin_role
      tags: [always]

- name: Sum up
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tasks:
    - name: Say what became of the nodes
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: results.yml
