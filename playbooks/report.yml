---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Report on the fleet, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  ignore_unreachable: true
  vars_files: [vars/nodes.yml]
  tags: [report]
  tasks:
    - name: Plan, and keep a refusal for the end
      corepin.htcondor.node_plan:
        report: true
      become: "{{ __corepin_is_linux }}"
      register: __corepin_node
      failed_when: false

    - name: Write the report
      corepin.htcondor.fleet_output:
        kind: report

    - name: Fail where there is drift
      ansible.builtin.fail:
        msg: "{{ __corepin_node.drift }}"
      when: corepin_fail_on_drift | default(false) | bool and __corepin_node.drift | length > 0
