---
- name: Check the inventory
  ansible.builtin.import_playbook: require_nodes.yml
  vars:
    __corepin_is_urgent: true

# This is for emergencies, so it makes no plan, has no batches, and needs no Python on the nodes.
- name: Set the switch for the pinning of new jobs
  hosts: "{{ corepin_hosts | default('htcondor_execute') }}"
  gather_facts: false
  any_errors_fatal: false
  vars_files: [vars/nodes.yml]
  vars:
    __corepin_position: "{{ 'on' if __corepin_switching_on is defined else 'off' }}"
  tasks:
    - name: Switch pinning {{ __corepin_position }}
      ansible.builtin.script:
        cmd: ../plugins/plugin_utils/node_files/switch.sh {{ __corepin_position }} {{ corepin_reason | default('') | string | quote }}
        executable: /bin/sh
      become: true
      timeout: 60
      register: __corepin_switch
      changed_when: "'Pinning is now' in __corepin_switch.stdout | default('')"
      when: __corepin_is_linux | bool

    - name: Say which nodes are switched
      run_once: true  # noqa: run-once[task]
      vars:
        __corepin_skipped: >-
          {{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '__corepin_switch')))
             | dict2items | rejectattr('value.rc', 'defined') | map(attribute='key') | list }}
        __corepin_missed: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) | sort }}"
      ansible.builtin.debug:
        msg: >-
          Pinning is switched {{ __corepin_position }} on {{ ansible_play_hosts | length - __corepin_skipped | length }}
          of {{ ansible_play_hosts_all | length }} nodes.
          {{- ' Skipped, since Windows has no switch: ' ~ __corepin_skipped | join(',') ~ '.' if __corepin_skipped else '' }}
          {{- ' NOT SWITCHED, since they were unreachable or failed: ' ~ __corepin_missed | join(',') if __corepin_missed else '' }}
      when: not ansible_check_mode
