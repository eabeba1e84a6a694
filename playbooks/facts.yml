---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Group the nodes by their hardware, and export it
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  ignore_unreachable: true
  vars:
    __corepin_windows: "{{ ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"
  tasks:
    - name: Read the CPU topology
      corepin.htcondor.cpu_topology_facts:
        source: "{{ topology_source | default(omit) }}"
        sysroot: "{{ topology_sysroot | default(omit) }}"
        timeout: "{{ topology_timeout | default(omit) }}"
      register: __corepin_answer
      ignore_errors: true
      when: not __corepin_windows | bool

    - name: Read it on Windows
      ansible.builtin.include_tasks: tasks/ask_windows.yml
      when: __corepin_windows | bool

    - name: Group by shape
      ansible.builtin.group_by:
        key: cpu_{{ ansible_facts.cpu_topology | corepin.htcondor.hardware_shape }}
      changed_when: false
      when: (inventory_hostname | corepin.htcondor.verbatim(hostvars, '__corepin_answer')).ansible_facts.cpu_topology is defined

    # The lookup marks the result as text. Without one, ansible-core before 2.19 takes it for a template.
    - name: Make the exports  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __corepin_output: >-
          {{ dict(query('ansible.builtin.items', ansible_play_hosts)
                  | zip(ansible_play_hosts | map('corepin.htcondor.verbatim', hostvars, '__corepin_answer')))
             | corepin.htcondor.facts_export(now(utc=true, fmt='%FT%TZ')) }}
      run_once: true

    - name: Write them
      ansible.builtin.import_tasks: tasks/deliver.yml
