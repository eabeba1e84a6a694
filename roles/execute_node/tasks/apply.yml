---
# Each new job reads the config files by itself, so the wrapper comes before them and goes after them.
- name: Add hwloc
  ansible.builtin.include_role:
    name: corepin.htcondor.topology
    tasks_from: complete
  when: __execute_node_lacks_hwloc | bool

- name: Install the wrapper and its service
  ansible.builtin.include_role:
    name: corepin.htcondor.pinning_wrapper
    tasks_from: install
  when: __execute_node_plan.service.wanted

- name: Configure HTCondor
  ansible.builtin.include_tasks:
    file: "{{ 'windows/configure.yml' if __execute_node_windows | bool else 'configure.yml' }}"
    apply:
      become: true

- name: Remove the wrapper and its service
  ansible.builtin.include_role:
    name: corepin.htcondor.pinning_wrapper
    tasks_from: remove
  when: not __execute_node_plan.service.wanted and not __execute_node_windows | bool
