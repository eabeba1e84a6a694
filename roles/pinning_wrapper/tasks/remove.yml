---
# A starter keeps the configuration that it began with, and may need the wrapper hours later.
- name: Retire the wrapper
  become: true
  when: __pinning_wrapper_changes.retire
  block:
    - name: Make it pass jobs on untouched
      ansible.builtin.include_role:
        name: corepin.htcondor.execute_node
        tasks_from: write
      vars:
        __execute_node_files: "{{ __pinning_wrapper_changes.wrapper }}"

    - name: Remove it now, or once the starters of today have ended
      ansible.builtin.script: retire-wrapper.sh {{ __pinning_wrapper_paths.wrapper }} {{ __pinning_wrapper_paths.helpers }}
      changed_when: true

- name: Stop the service
  ansible.builtin.systemd_service:
    name: "{{ item | basename }}"
    state: stopped
    enabled: false
  loop: "{{ __pinning_wrapper_units }}"
  become: true

- name: Remove its files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: "{{ __pinning_wrapper_plan.service.leftovers }}"
  # Without a service, that directory only ever holds a holdover, which a restart leaves behind.
  changed_when: item != __pinning_wrapper_paths.run
  become: true

- name: Have systemd forget the units
  ansible.builtin.systemd_service:
    daemon_reload: true
  become: true
  when: __pinning_wrapper_units | length > 0
