---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Check the defrag variables before anything changes
  hosts: "{{ __corepin_defrag_hosts or '!all' }}"
  gather_facts: false
  any_errors_fatal: true
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Check them
      ansible.builtin.include_role:
        name: corepin.htcondor.defrag
        tasks_from: preflight.yml
      when: defrag_machines_per_hour is defined
      tags: [defrag]

# No node fails before the last play, which says once what went wrong and where.
- name: Plan each execute node
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  ignore_unreachable: true
  tags: [always]
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: plan.yml

- name: Change those that need it, in batches
  hosts: "{{ query('corepin.htcondor._next_hosts', nodes=__corepin_pattern_hosts, need='pending') }}"
  gather_facts: false
  ignore_unreachable: true
  serial: "{{ corepin_batch | default([1, 5, '25%']) }}"
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Change this batch
      block:
        - name: Plan again, since earlier batches took time
          ansible.builtin.import_role:
            name: corepin.htcondor.execute_node
            tasks_from: plan.yml

        - name: Carry out the plan
          ansible.builtin.import_role:
            name: corepin.htcondor.execute_node
            tasks_from: configure.yml
      rescue:
        - name: Stop the batches
          ansible.builtin.meta: end_play
          tags: [always]

- name: Restart the startds that are due
  hosts: "{{ query('corepin.htcondor._next_hosts', nodes=__corepin_pattern_hosts, need='due') }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Restart in turn
      block:
        - name: Restart them
          ansible.builtin.import_role:
            name: corepin.htcondor.startd_restart
            rolespec_validate: false
      rescue:
        - name: Keep the failure for the summary
          ansible.builtin.meta: noop
          tags: [always]

- name: Install the submit templates
  hosts: "{{ query('corepin.htcondor._next_hosts', __corepin_access_points, nodes=__corepin_pattern_hosts) }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Install them
      ansible.builtin.import_role:
        name: corepin.htcondor.access_point
        rolespec_validate: false  # its module checks the one variable

- name: Set up draining for whole-machine jobs
  hosts: "{{ query('corepin.htcondor._next_hosts', __corepin_defrag_hosts, nodes=__corepin_pattern_hosts) }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Configure the defrag daemon and the nodes that it drains
      ansible.builtin.include_role:
        name: corepin.htcondor.defrag
      when: __corepin_is_linux | bool
      tags: [defrag]

- name: Sum up
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tasks:
    - name: Say what became of the nodes
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: results.yml
