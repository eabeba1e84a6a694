---
- name: Prove that an ordinary user can start a job through the wrapper
  become: true
  when: not ansible_check_mode
  vars:
    __pinning_wrapper_trial: "{{ __pinning_wrapper_changes.trial[0].path }}"
  block:
    - name: Call off the removal of an earlier wrapper
      ansible.builtin.systemd_service:
        name: corepin-retire.service
        state: stopped
      when: __pinning_wrapper_plan.service.retiring

    - name: Put a trial copy beside it
      ansible.builtin.include_role:
        name: corepin.htcondor.execute_node
        tasks_from: write
      vars:
        __execute_node_files: "{{ __pinning_wrapper_changes.trial }}"

    - name: Run it as nobody
      ansible.builtin.command: setpriv --reuid 65534 --regid 65534 --clear-groups {{ __pinning_wrapper_trial }} /bin/true
      changed_when: false
  always:
    - name: Remove the trial copy
      ansible.builtin.file:
        path: "{{ __pinning_wrapper_trial }}"
        state: absent

- name: Install the wrapper
  ansible.builtin.include_role:
    name: corepin.htcondor.execute_node
    tasks_from: write
  vars:
    __execute_node_files: "{{ __pinning_wrapper_changes.wrapper }}"
