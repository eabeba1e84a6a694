---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Show what a run would do, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  tasks:
    - name: Plan, and keep a refusal for the table
      ansible.builtin.import_tasks: tasks/try_to_plan.yml

    - name: Show the plan  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ dict(ansible_play_hosts_all | zip(__corepin_surveys)) | corepin.htcondor.plan_table }}"
      vars:
        __corepin_surveys: "{{ ansible_play_hosts_all | map('corepin.htcondor.verbatim', hostvars, '__execute_node_survey') | list }}"
      run_once: true

    - name: Fail where a run would
      ansible.builtin.fail:
        msg: "{{ __execute_node_survey.msg }}"
      when: __execute_node_survey.node is undefined
