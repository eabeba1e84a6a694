---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml

- name: Report on the fleet, and change nothing
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  ignore_unreachable: true
  vars:
    __corepin_windows: "{{ ansible_connection | default(none) | corepin.htcondor.is_windows(ansible_shell_type | default(none)) }}"
  tasks:
    - name: Ask the pinning service for its jobs
      ansible.builtin.command: /usr/local/bin/corepin status --json
      register: __corepin_answer
      check_mode: false
      changed_when: false
      failed_when: false
      when: not __corepin_windows | bool

    - name: Learn whether a Windows node answers, since it has no service
      ansible.builtin.include_tasks: tasks/ask_windows.yml
      when: __corepin_windows | bool

    - name: Plan, and keep a refusal for the report
      ansible.builtin.import_tasks: tasks/try_to_plan.yml
      when: inventory_hostname | corepin.htcondor.verbatim(hostvars, '__corepin_answer') is reachable

    - name: Work out the findings
      ansible.builtin.set_fact:
        __corepin_record: >-
          {{ inventory_hostname | corepin.htcondor.verbatim(hostvars, '__execute_node_survey')
             | corepin.htcondor.node_record(inventory_hostname | corepin.htcondor.verbatim(hostvars, '__corepin_answer'),
                                            ansible_facts.cpu_topology | default(none))
             | to_json }}

    # The lookup marks the result as text. Without one, ansible-core before 2.19 takes it for a template.
    - name: Make the report  # noqa: run-once[task]
      ansible.builtin.set_fact:
        __corepin_output: >-
          {{ dict(query('ansible.builtin.items', ansible_play_hosts)
                  | zip(ansible_play_hosts | map('corepin.htcondor.verbatim', hostvars, '__corepin_record')))
             | corepin.htcondor.fleet_report(now(utc=true, fmt='%FT%TZ')) }}
      run_once: true

    - name: Write it
      ansible.builtin.import_tasks: tasks/deliver.yml

    - name: Fail where there is drift
      ansible.builtin.fail:
        msg: "{{ __corepin_output.drift[inventory_hostname] }}"
      when:
        - corepin_fail_on_drift | default(false) | bool
        - inventory_hostname in __corepin_output.drift
