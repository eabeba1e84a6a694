---
# The service notices a new policy by itself.
- name: Write the policy, the command and the units
  ansible.builtin.include_role:
    name: corepin.htcondor.execute_node
    tasks_from: write
  vars:
    __execute_node_files: "{{ __pinning_wrapper_changes.policies + __pinning_wrapper_changes.service }}"

- name: Start the service anew
  become: true
  when: not __pinning_wrapper_plan.service.ready or __pinning_wrapper_changes.service | length > 0
  block:
    # Claims are saved, and a job that starts in the gap tries again.
    - name: Restart the socket and the service
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: "{{ 'started' if item == 'corepin.service' else 'restarted' }}"
        enabled: true
        daemon_reload: "{{ item == 'corepin.socket' }}"
      loop: [corepin.socket, corepin.service]
      when: not ansible_check_mode or __pinning_wrapper_paths.service_unit in __pinning_wrapper_plan.installed

    - name: Wait until the service answers
      ansible.builtin.command: "{{ __pinning_wrapper_paths.command }} check --service-only --wait 60"
      changed_when: false
