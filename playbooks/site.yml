---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

# No node fails before the last play, which says once what went wrong and where.
- name: Plan each execute node
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tags: [always]
  tasks:
    - name: Plan, and keep a refusal for the end
      corepin.htcondor.node_plan:
      become: "{{ __corepin_is_linux }}"
      register: __corepin_node
      failed_when: false

    # Into corepin_pending, corepin_due, corepin_unchanged, corepin_refused or corepin_stopped.
    - name: Sort the nodes by what they need
      ansible.builtin.group_by:
        key: corepin_is_{{ __corepin_node.needs | join('_and_') }}
        parents: "{{ __corepin_node.needs | map('regex_replace', '^', 'corepin_') | list }}"
      changed_when: false

- name: Change those that need it, in batches
  hosts: "{{ 'corepin_pending' if 'corepin_pending' in groups and 'corepin_stopped' not in groups else '!all' }}"
  gather_facts: false
  serial: "{{ corepin_batch | default([1, 5, '25%']) }}"
  vars:
    __corepin_in_batches: true
  tasks:
    - name: Change this batch
      block:
        - name: Plan again, since earlier batches took time, and carry it out
          ansible.builtin.import_role:
            name: corepin.htcondor.execute_node
            rolespec_validate: false  # the plan has checked the variables
      rescue:
        - name: Note the failure
          ansible.builtin.group_by:
            key: corepin_stopped
          changed_when: false
          tags: [always]

        - name: Stop the batches
          ansible.builtin.meta: end_play
          tags: [always]

- name: Restart the startds that are due
  hosts: "{{ 'corepin_due' if 'corepin_due' in groups and 'corepin_stopped' not in groups else '!all' }}"
  gather_facts: false
  tasks:
    - name: Restart in turn
      block:
        - name: Restart them
          ansible.builtin.import_role:
            name: corepin.htcondor.startd_restart
            rolespec_validate: false
      rescue:
        - name: Note the failure
          ansible.builtin.group_by:
            key: corepin_stopped
          changed_when: false
          tags: [always]

- name: Install the submit templates
  hosts: "{{ 'htcondor_submit' if 'htcondor_submit' in groups and __corepin_serves_pool else '!all' }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Install them
      ansible.builtin.import_role:
        name: corepin.htcondor.access_point
        rolespec_validate: false  # its module checks the one variable

- name: Set up draining for whole-machine jobs
  hosts: "{{ __corepin_managers + [corepin_hosts | default('htcondor_execute')] if __corepin_goes_on else '!all' }}"
  gather_facts: false
  vars_files: [vars/nodes.yml]
  tasks:
    - name: Configure the defrag daemon and the nodes that it drains
      ansible.builtin.include_role:
        name: corepin.htcondor.defrag
      when:
        - defrag_machines_per_hour is defined or defrag_state is defined
        - __corepin_is_linux | bool and 'corepin_refused' not in group_names
      tags: [defrag]

- name: Sum up
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tags: [always]
  tasks:
    - name: Say what became of the nodes
      corepin.htcondor.fleet_output:
        kind: summary
