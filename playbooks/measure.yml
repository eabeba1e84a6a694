---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Measure the ways to pin on one idle node of each hardware shape, and install nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tags: [measure]
  tasks:
    - name: Look for idle nodes
      corepin.htcondor._node_measure: &options
        command: "{{ corepin_measure_command | default(omit) }}"
        cpus: "{{ corepin_measure_cpus | default(omit) }}"
        load: "{{ corepin_measure_load | default(omit) }}"
        seconds: "{{ corepin_measure_seconds | default(omit) }}"
        whole_cores: "{{ corepin_measure_whole_cores | default(omit) }}"
      check_mode: true
      register: __corepin_node

    - name: Measure, for {{ corepin_measure_seconds | default(120) ~ ' s' }}
      corepin.htcondor._node_measure: *options
      register: __corepin_node

    - name: Show the results
      corepin.htcondor._write_measurements:
