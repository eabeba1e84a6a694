---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Report on the fleet, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tags: [report]
  tasks:
    - name: Plan
      ansible.builtin.import_role:
        name: corepin.htcondor.execute_node
        tasks_from: plan.yml
      vars:
        __execute_node_reports: true

    - name: Write the report
      corepin.htcondor._write_report:

    - name: Fail where there is drift
      ansible.builtin.fail:
        msg: "{{ __corepin_node.drift }}"
      when: corepin_fail_on_drift | default(false) | bool and __corepin_node.drift | length > 0
